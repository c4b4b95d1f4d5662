load("@rules_go//go:def.bzl", "go_binary", "go_library", "go_test")

go_library(
    name = "serve_lib",
    srcs = [
        "load.go",
        "main.go",
        "setup.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/bench/serve",
    visibility = ["//visibility:private"],
)

go_binary(
    name = "serve",
    embed = [":serve_lib"],
    visibility = ["//visibility:public"],
)

go_test(
    name = "serve_test",
    srcs = ["main_test.go"],
    embed = [":serve_lib"],
)

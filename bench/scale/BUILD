load("@rules_go//go:def.bzl", "go_binary", "go_library")

go_library(
    name = "scale_lib",
    srcs = [
        "data.go",
        "main.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/bench/scale",
    visibility = ["//visibility:private"],
)

go_binary(
    name = "scale",
    embed = [":scale_lib"],
    visibility = ["//visibility:public"],
)

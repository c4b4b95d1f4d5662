load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "backends",
    srcs = [
        "backends.go",
        "device.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/backends",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/once",
        "//internal/base/suggest",
        "//internal/job",
        "//nn",
    ],
)

go_test(
    name = "backends_test",
    srcs = ["backends_test.go"],
    embed = [":backends"],
    deps = ["//internal/job"],
)

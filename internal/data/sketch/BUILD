load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "sketch",
    srcs = [
        "counter.go",
        "sample.go",
        "sum.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/data/sketch",
    visibility = ["//:__subpackages__"],
    deps = ["//internal/base/mix"],
)

go_test(
    name = "sketch_test",
    srcs = ["sketch_test.go"],
    embed = [":sketch"],
)

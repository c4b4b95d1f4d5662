load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "standalone",
    srcs = ["standalone.go"],
    importpath = "github.com/gradbeam/gradbeam/runners/standalone",
    visibility = ["//visibility:public"],
    deps = [
        "//runners/internal/flink",
        "//runners/internal/jvm",
        "//runners/internal/spark",
    ],
)

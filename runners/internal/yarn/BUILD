load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "yarn",
    srcs = ["yarn.go"],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/yarn",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//internal/base/hadoop",
        "//internal/base/memory",
        "//runners/internal/engine",
        "//runners/internal/jvm",
    ],
)

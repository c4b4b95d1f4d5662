load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "surgery",
    srcs = [
        "batch.go",
        "editor.go",
        "freeze.go",
        "outputs.go",
        "pooling.go",
        "probe.go",
        "tables.go",
        "whole.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/surgery",
    visibility = ["//nn:__subpackages__"],
    deps = [
        "//nn/internal/graph",
        "//nn/internal/ops",
        "//nn/internal/plan",
        "//nn/internal/tensor",
    ],
)

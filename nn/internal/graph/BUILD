load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "graph",
    srcs = [
        "bind.go",
        "derive.go",
        "graph.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/graph",
    visibility = ["//nn:__subpackages__"],
    deps = [
        "//nn/internal/plan",
        "//nn/internal/tensor",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "offload",
    srcs = [
        "function.go",
        "offload.go",
        "program.go",
        "run.go",
        "steps.go",
        "update.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/offload",
    visibility = ["//nn:__subpackages__"],
    deps = [
        "//nn/internal/graph",
        "//nn/internal/hlo",
        "//nn/internal/plan",
        "//nn/internal/tensor",
    ],
)

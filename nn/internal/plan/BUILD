load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "plan",
    srcs = [
        "arena.go",
        "builder.go",
        "cache.go",
        "differentiate.go",
        "doc.go",
        "fold.go",
        "hooks.go",
        "listing.go",
        "plan.go",
        "program.go",
        "rewrite.go",
        "run.go",
        "step.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/plan",
    visibility = ["//nn:__subpackages__"],
    deps = [
        "//internal/base/memory",
        "//nn/internal/tensor",
    ],
)

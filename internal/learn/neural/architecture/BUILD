load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "architecture",
    srcs = [
        "autoencoder.go",
        "bag.go",
        "build.go",
        "design.go",
        "finetune.go",
        "inputs.go",
        "layer.go",
        "presets.go",
        "sparse.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn/neural/architecture",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/memory",
        "//internal/base/suggest",
        "//internal/data/features",
        "//internal/job",
        "//internal/model/hub",
        "//nn",
    ],
)

go_test(
    name = "architecture_test",
    srcs = [
        "architecture_test.go",
        "learning_test.go",
    ],
    embed = [":architecture"],
    deps = ["//nn"],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "encoders",
    srcs = [
        "bert.go",
        "builder.go",
        "dinov2.go",
        "distilbert.go",
        "encoders.go",
        "image.go",
        "layers.go",
        "modernbert.go",
        "mpnet.go",
        "resnet.go",
        "roberta.go",
        "text.go",
        "timm_resnet.go",
        "timm_vit.go",
        "vit.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/encoders",
    visibility = ["//nn:__subpackages__"],
    deps = [
        "//nn/internal/graph",
        "//nn/internal/ops",
        "//nn/internal/surgery",
        "//nn/internal/tensor",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "hlo",
    srcs = [
        "check.go",
        "device.go",
        "elementwise.go",
        "func.go",
        "move.go",
        "product.go",
        "reduce.go",
        "scan.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/hlo",
    visibility = ["//nn:__subpackages__"],
    deps = ["//nn/internal/tensor"],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "tensor",
    srcs = ["tensor.go"],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/tensor",
    visibility = ["//nn:__subpackages__"],
)

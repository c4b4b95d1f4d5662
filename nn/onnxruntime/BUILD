load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "onnxruntime",
    srcs = ["doc.go"],
    importpath = "github.com/gradbeam/gradbeam/nn/onnxruntime",
    visibility = ["//visibility:public"],
)

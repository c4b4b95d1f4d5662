load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "xla",
    srcs = ["doc.go"],
    importpath = "github.com/gradbeam/gradbeam/nn/xla",
    visibility = ["//visibility:public"],
)

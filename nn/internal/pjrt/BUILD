load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "pjrt",
    srcs = ["doc.go"],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/pjrt",
    visibility = ["//nn:__subpackages__"],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "folders",
    srcs = ["folders.go"],
    importpath = "github.com/gradbeam/gradbeam/io/internal/folders",
    visibility = ["//io:__subpackages__"],
)

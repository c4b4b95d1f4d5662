load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "imagefile",
    srcs = ["imagefile.go"],
    importpath = "github.com/gradbeam/gradbeam/io/internal/imagefile",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//io/storage",
        "@org_golang_x_sync//errgroup",
    ],
)

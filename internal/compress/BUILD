load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "compress",
    srcs = [
        "bf16.go",
        "compress.go",
        "threshold.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/compress",
    visibility = ["//:__subpackages__"],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "stepsync",
    srcs = [
        "config.go",
        "doc.go",
        "layout.go",
        "message.go",
        "owned.go",
        "owner.go",
        "pusher.go",
        "replica.go",
        "rowsum.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/stepsync",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/compress",
        "//internal/mesh",
        "//nn",
    ],
)

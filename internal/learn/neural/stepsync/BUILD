load("@rules_go//go:def.bzl", "go_library", "go_test")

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
    importpath = "github.com/gradbeam/gradbeam/internal/learn/neural/stepsync",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/memory",
        "//internal/learn",
        "//internal/learn/compress",
        "//internal/learn/mesh",
        "//nn",
    ],
)

go_test(
    name = "stepsync_test",
    srcs = ["stepsync_test.go"],
    deps = [
        ":stepsync",
        "//internal/learn/compress",
        "//internal/learn/mesh",
        "//internal/learn/mesh/meshtest",
        "//nn",
    ],
)

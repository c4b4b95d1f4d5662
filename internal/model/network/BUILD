load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "network",
    srcs = [
        "explain.go",
        "file.go",
        "network.go",
        "targets.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/network",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "//internal/data/features",
        "//internal/job",
        "//internal/model",
        "//internal/model/export",
        "//nn",
        "//nn/safetensors",
        "@com_github_apache_arrow_go_v18//arrow",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "clusters",
    srcs = [
        "clusters.go",
        "describe.go",
        "scorer.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/clusters",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/amount",
        "//internal/data/cellparse",
        "//internal/data/features",
        "//internal/job",
        "//internal/model",
        "//internal/model/export",
        "//kernels",
    ],
)

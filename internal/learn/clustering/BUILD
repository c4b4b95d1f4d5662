load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "clustering",
    srcs = [
        "clustering.go",
        "kmeans.go",
        "mixture.go",
        "points.go",
        "seed.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn/clustering",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "//internal/data/blocks",
        "//internal/data/cellparse",
        "//internal/data/features",
        "//internal/data/sketch",
        "//internal/job",
        "//internal/learn",
        "//internal/model",
        "//internal/model/clusters",
        "//internal/model/metrics",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "//kernels",
        "@org_golang_x_sync//errgroup",
        "@org_gonum_v1_gonum//mat",
    ],
)

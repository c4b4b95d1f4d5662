load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "ensemble",
    srcs = [
        "bins.go",
        "boost.go",
        "cart.go",
        "defaults.go",
        "ensemble.go",
        "forest.go",
        "gradient.go",
        "grow.go",
        "histogram.go",
        "split.go",
        "table.go",
        "watch.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn/ensemble",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "//internal/data/blocks",
        "//internal/data/features",
        "//internal/job",
        "//internal/learn",
        "//internal/model",
        "//internal/model/metrics",
        "//internal/model/predictor",
        "//internal/model/trees",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "//kernels",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "ensemble_test",
    srcs = ["ensemble_test.go"],
    embed = [":ensemble"],
    deps = ["//internal/learn"],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "ensemble",
    srcs = [
        "apart.go",
        "bins.go",
        "boost.go",
        "cart.go",
        "cpu_amd64.go",
        "cpu_amd64.s",
        "cpu_other.go",
        "defaults.go",
        "ensemble.go",
        "forest.go",
        "gradient.go",
        "grow.go",
        "histogram.go",
        "owners.go",
        "partition.go",
        "quantile.go",
        "refit.go",
        "split.go",
        "table.go",
        "targets.go",
        "watch.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn/ensemble",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/liveness",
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
        "//nn",
        "@org_golang_x_sync//errgroup",
    ] + select({
        "@rules_go//go/platform:amd64": [
            "@org_golang_x_sys//cpu",
        ],
        "//conditions:default": [],
    }),
)

go_test(
    name = "ensemble_test",
    srcs = ["ensemble_test.go"],
    embed = [":ensemble"],
    deps = ["//internal/learn"],
)

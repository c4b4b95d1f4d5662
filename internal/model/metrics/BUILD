load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "metrics",
    srcs = [
        "anomalies.go",
        "baseline.go",
        "classification.go",
        "clustering.go",
        "curves.go",
        "notices.go",
        "quantiles.go",
        "ranking.go",
        "regression.go",
        "report.go",
        "slices.go",
        "sums.go",
        "tags.go",
        "tally.go",
        "targets.go",
        "text.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/metrics",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/amount",
        "//internal/base/mix",
        "//internal/data/sketch",
        "@com_github_apache_arrow_go_v18//arrow",
    ],
)

go_test(
    name = "metrics_test",
    srcs = [
        "curves_test.go",
        "reference_test.go",
        "regression_test.go",
        "tally_test.go",
        "targets_test.go",
    ],
    data = glob(["testdata/**"]),
    embed = [":metrics"],
)

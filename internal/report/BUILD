load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "report",
    srcs = [
        "diagnose.go",
        "layout.go",
        "learning.go",
        "overfitting.go",
        "prediction.go",
        "report.go",
        "split.go",
        "straggler.go",
        "timing.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/report",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/batchscore",
        "//internal/job",
        "//internal/metrics",
        "//internal/report/page",
        "//internal/runfolder",
        "//internal/trace",
        "//io/storage",
        "//io/table",
        "@in_yaml_go_yaml_v3//:yaml",
    ],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "report",
    srcs = [
        "command.go",
        "diagnose.go",
        "fit.go",
        "layout.go",
        "learning.go",
        "model.go",
        "precision.go",
        "prediction.go",
        "report.go",
        "split.go",
        "straggler.go",
        "timing.go",
        "underfit.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/pipelines/internal/report",
    visibility = ["//pipelines:__subpackages__"],
    deps = [
        "//internal/data/features",
        "//internal/job",
        "//internal/model/clusters",
        "//internal/model/metrics",
        "//internal/model/predictor",
        "//internal/store/reportfile",
        "//internal/store/runfolder",
        "//internal/store/scorefolder",
        "//internal/store/trace",
        "//io/storage",
        "//io/table",
        "//nn",
        "//pipelines/internal/console",
        "//pipelines/internal/report/page",
        "//pipelines/internal/tune/study",
    ],
)

go_test(
    name = "report_test",
    srcs = ["diagnose_test.go"],
    embed = [":report"],
    deps = [
        "//internal/job",
        "//internal/store/runfolder",
        "//internal/store/scorefolder",
        "//internal/store/trace",
        "//nn",
    ],
)

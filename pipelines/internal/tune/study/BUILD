load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "study",
    srcs = [
        "defaults.go",
        "folder.go",
        "goal.go",
        "propose.go",
        "record.go",
        "report.go",
        "results.go",
        "rules.go",
        "space.go",
        "stop.go",
        "surrogate.go",
        "words.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/pipelines/internal/tune/study",
    visibility = ["//pipelines:__subpackages__"],
    deps = [
        "//internal/base/amount",
        "//internal/base/mix",
        "//internal/data/features",
        "//internal/job",
        "//internal/learn/ensemble",
        "//internal/learn/learners",
        "//internal/model/metrics",
        "//internal/store/jsonfile",
        "//internal/store/reportfile",
        "//internal/store/runfolder",
        "//io/storage",
        "//pipelines/internal/console",
        "//pipelines/internal/report/page",
        "//pipelines/internal/tune/gp",
        "@org_gonum_v1_gonum//floats",
    ],
)

go_test(
    name = "study_test",
    srcs = ["search_test.go"],
    embed = [":study"],
    deps = [
        "//internal/job",
        "//internal/store/runfolder",
    ],
)

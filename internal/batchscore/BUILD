load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "batchscore",
    srcs = [
        "commit.go",
        "graph.go",
        "plan.go",
        "run.go",
        "survey.go",
        "worker.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/batchscore",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/features",
        "//internal/ledger",
        "//internal/metrics",
        "//internal/mix",
        "//internal/parallel",
        "//internal/predictor",
        "//internal/recordfile",
        "//internal/runfolder",
        "//io/storage",
        "//io/table",
        "//nn",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
        "@org_golang_x_sync//errgroup",
        "@org_golang_x_sync//semaphore",
    ],
)

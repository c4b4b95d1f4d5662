load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "rounds",
    srcs = [
        "checkpoint.go",
        "combine.go",
        "exchange.go",
        "graph.go",
        "learner.go",
        "plan.go",
        "publish.go",
        "schedule.go",
        "setup.go",
        "shard.go",
        "worker.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/rounds",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/blocks",
        "//internal/features",
        "//internal/job",
        "//internal/metrics",
        "//internal/mix",
        "//internal/parallel",
        "//internal/predictor",
        "//internal/runfolder",
        "//internal/trace",
        "//internal/wire",
        "//io/storage",
        "//nn",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/state",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "rounds_test",
    srcs = [
        "exchange_test.go",
        "schedule_test.go",
    ],
    embed = [":rounds"],
    deps = [
        "//internal/job",
        "//internal/runfolder",
        "//nn",
    ],
)

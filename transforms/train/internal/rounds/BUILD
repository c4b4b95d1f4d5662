load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "rounds",
    srcs = [
        "combine.go",
        "graph.go",
        "peers.go",
        "plan.go",
        "publish.go",
        "setup.go",
        "shard.go",
        "worker.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/transforms/train/internal/rounds",
    visibility = ["//transforms/train:__subpackages__"],
    deps = [
        "//internal/base/fault",
        "//internal/base/liveness",
        "//internal/data/blocks",
        "//internal/job",
        "//internal/learn",
        "//internal/learn/compress",
        "//internal/learn/learners",
        "//internal/learn/mesh",
        "//internal/model",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "//io/storage",
        "//transforms/internal/bundle",
        "//transforms/internal/coder",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/state",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/log",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
    ],
)

go_test(
    name = "rounds_test",
    srcs = [
        "combine_test.go",
        "delay_linux_test.go",
        "export_test.go",
        "hosts_linux_test.go",
        "memory_linux_test.go",
        "peers_linux_test.go",
        "projection_linux_test.go",
        "scaling_linux_test.go",
    ],
    embed = [":rounds"],
    deps = [
        "//internal/job",
        "//internal/learn",
        "//internal/store/runfolder",
        "//transforms/internal/coder",
    ] + select({
        "@rules_go//go/platform:android": [
            "//internal/learn/learners",
            "//pipelines",
            "//runners",
            "@com_github_prometheus_procfs//:procfs",
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:linux": [
            "//internal/learn/learners",
            "//pipelines",
            "//runners",
            "@com_github_prometheus_procfs//:procfs",
            "@org_golang_x_sys//unix",
        ],
        "//conditions:default": [],
    }),
)

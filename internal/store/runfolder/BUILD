load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "runfolder",
    srcs = [
        "begin.go",
        "blocks.go",
        "checkpoint.go",
        "claim.go",
        "folder.go",
        "inputs.go",
        "lease.go",
        "metrics.go",
        "peers.go",
        "process.go",
        "progress.go",
        "run.go",
        "shard.go",
        "trace.go",
        "trim.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/store/runfolder",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/amount",
        "//internal/base/fault",
        "//internal/base/liveness",
        "//internal/base/mix",
        "//internal/base/scratch",
        "//internal/data/blocks",
        "//internal/data/holdout",
        "//internal/job",
        "//internal/model/metrics",
        "//internal/store/jsonfile",
        "//internal/store/recordfile",
        "//internal/store/reportfile",
        "//internal/store/trace",
        "//io/storage",
        "//io/table",
        "//nn",
        "//nn/safetensors",
        "@com_github_prometheus_procfs//:procfs",
    ],
)

go_test(
    name = "runfolder_test",
    srcs = [
        "lease_test.go",
        "runfolder_test.go",
    ],
    embed = [":runfolder"],
    deps = [
        "//internal/job",
        "//internal/store/jsonfile",
    ],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "prepare",
    srcs = [
        "encode.go",
        "graph.go",
        "pack.go",
        "packed.go",
        "part.go",
        "profile.go",
        "rejects.go",
        "survey.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/transforms/train/internal/prepare",
    visibility = ["//transforms/train:__subpackages__"],
    deps = [
        "//internal/base/liveness",
        "//internal/base/mix",
        "//internal/data/blocks",
        "//internal/data/features",
        "//internal/data/holdout",
        "//internal/data/rejects",
        "//internal/learn/learners",
        "//internal/model/metrics",
        "//internal/model/predictor",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "//io/storage",
        "//io/table",
        "//transforms/internal/bundle",
        "//transforms/internal/coder",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "prepare_test",
    srcs = ["part_test.go"],
    embed = [":prepare"],
    deps = [
        "//internal/data/blocks",
        "//transforms/internal/coder",
    ],
)

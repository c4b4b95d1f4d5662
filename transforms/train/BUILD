load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "train",
    srcs = [
        "folder.go",
        "options.go",
        "stage.go",
        "train.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/transforms/train",
    visibility = ["//visibility:public"],
    deps = [
        "//internal/base/callsite",
        "//internal/base/mix",
        "//internal/data/features",
        "//internal/job",
        "//internal/learn/learners",
        "//internal/model/backends",
        "//internal/model/hub",
        "//internal/store/runfolder",
        "//io/storage",
        "//io/table",
        "//transforms/infer",
        "//transforms/internal/coder",
        "//transforms/train/internal/prepare",
        "//transforms/train/internal/rounds",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/graph/window",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
    ],
)

go_test(
    name = "train_test",
    srcs = [
        "example_test.go",
        "train_test.go",
    ],
    deps = [
        ":train",
        "//testing/pipetest",
        "//transforms/infer",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/passert",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/ptest",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/x/beamx",
    ],
)

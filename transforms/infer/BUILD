load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "infer",
    srcs = [
        "batches.go",
        "emit.go",
        "infer.go",
        "keyed.go",
        "notices.go",
        "open.go",
        "options.go",
        "prediction.go",
        "structs.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/transforms/infer",
    visibility = ["//visibility:public"],
    deps = [
        "//internal/callsite",
        "//internal/counters",
        "//internal/metrics",
        "//internal/predictor",
        "//internal/structrows",
        "//io/table",
        "//transforms/internal/scoring",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/runtime/exec",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/typex",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
    ],
)

go_test(
    name = "infer_test",
    srcs = [
        "counters_test.go",
        "example_test.go",
        "infer_test.go",
    ],
    deps = [
        ":infer",
        "//internal/predictor",
        "//io/csvio",
        "//io/table",
        "//testing/pipetest",
        "//testing/tinymodel",
        "//transforms/eval",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/graph/mtime",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/graph/window",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/passert",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/ptest",
    ],
)

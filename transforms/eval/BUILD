load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "eval",
    srcs = ["eval.go"],
    importpath = "github.com/gradbeam/gradbeam/transforms/eval",
    visibility = ["//visibility:public"],
    deps = [
        "//internal/metrics",
        "//internal/predictor",
        "//internal/structrows",
        "//io/table",
        "//transforms/infer",
        "//transforms/internal/scoring",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/graph/window",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "scoring",
    srcs = ["scoring.go"],
    importpath = "github.com/gradbeam/gradbeam/transforms/internal/scoring",
    visibility = ["//transforms:__subpackages__"],
    deps = [
        "//internal/base/callsite",
        "//internal/model/hub",
        "//internal/model/metrics",
        "//internal/model/predictor",
        "//io/storage",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/graph/window",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/typex",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
    ],
)

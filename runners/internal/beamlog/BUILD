load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "beamlog",
    srcs = ["beamlog.go"],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/beamlog",
    visibility = ["//runners:__subpackages__"],
)

go_test(
    name = "beamlog_test",
    srcs = ["beamlog_test.go"],
    embed = [":beamlog"],
    deps = [
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/util/hooks",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/log",
    ],
)

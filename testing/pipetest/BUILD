load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "pipetest",
    srcs = ["pipetest.go"],
    importpath = "github.com/gradbeam/gradbeam/testing/pipetest",
    visibility = ["//visibility:public"],
    deps = [
        "//runners",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/options/jobopts",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/ptest",
    ],
)

go_test(
    name = "pipetest_test",
    srcs = ["pipetest_test.go"],
    deps = [
        ":pipetest",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/state",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/passert",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/ptest",
    ],
)

load("@rules_go//go:def.bzl", "go_binary", "go_library", "go_test")

go_library(
    name = "churn_lib",
    srcs = [
        "etl.go",
        "main.go",
        "report.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/examples/churn",
    visibility = ["//visibility:private"],
    deps = [
        "//io/storage",
        "//runners",
        "//transforms/infer",
        "//transforms/train",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
    ],
)

go_binary(
    name = "churn",
    embed = [":churn_lib"],
    visibility = ["//visibility:public"],
)

go_test(
    name = "churn_test",
    srcs = ["main_test.go"],
    embed = [":churn_lib"],
    deps = [
        "//testing/pipetest",
        "//transforms/infer",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/register",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/passert",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/ptest",
    ],
)

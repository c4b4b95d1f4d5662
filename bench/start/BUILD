load("@rules_go//go:def.bzl", "go_test")

go_test(
    name = "start_test",
    srcs = ["start_test.go"],
    deps = [
        "//runners",
        "//testing/enginetest",
        "//testing/pipetest",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
    ],
)

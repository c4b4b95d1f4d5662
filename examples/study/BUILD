load("@rules_go//go:def.bzl", "go_binary", "go_library", "go_test")

go_library(
    name = "study_lib",
    srcs = [
        "main.go",
        "study.go",
        "table.go",
    ],
    embedsrcs = [
        "adult.yaml",
        "fashion.yaml",
    ],
    importpath = "github.com/gradbeam/gradbeam/examples/study",
    visibility = ["//visibility:private"],
    deps = [
        "//io/storage",
        "//pipelines",
        "//runners",
        "@org_gonum_v1_gonum//stat",
    ],
)

go_binary(
    name = "study",
    embed = [":study_lib"],
    visibility = ["//visibility:public"],
)

go_test(
    name = "study_test",
    srcs = ["study_test.go"],
    embed = [":study_lib"],
    deps = [
        "//pipelines",
        "//runners",
    ],
)

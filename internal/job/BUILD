load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "job",
    srcs = [
        "assign.go",
        "backend.go",
        "check.go",
        "data.go",
        "diff.go",
        "dimension.go",
        "job.go",
        "keys.go",
        "list.go",
        "model.go",
        "parse.go",
        "platform.go",
        "predict.go",
        "space.go",
        "sync.go",
        "targets.go",
        "train.go",
        "tune.go",
        "write.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/job",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/suggest",
        "//io/storage",
        "//io/table",
        "@in_yaml_go_yaml_v3//:yaml",
    ],
)

go_test(
    name = "job_test",
    srcs = [
        "docs_test.go",
        "job_test.go",
        "targets_test.go",
        "tune_test.go",
    ],
    embed = [":job"],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "holdout",
    srcs = [
        "rule.go",
        "survey.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/data/holdout",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "//internal/data/cellparse",
        "//internal/data/features",
        "//internal/data/sketch",
        "//internal/job",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
    ],
)

go_test(
    name = "holdout_test",
    srcs = ["holdout_test.go"],
    embed = [":holdout"],
    deps = [
        "//internal/job",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

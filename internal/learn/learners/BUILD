load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "learners",
    srcs = [
        "default.go",
        "learners.go",
        "resolve.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn/learners",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/data/features",
        "//internal/job",
        "//internal/learn",
        "//internal/learn/clustering",
        "//internal/learn/ensemble",
        "//internal/learn/neural",
        "//internal/learn/neural/architecture",
        "//internal/model",
        "//internal/model/predictor",
        "//internal/store/runfolder",
        "//io/storage",
        "//nn",
    ],
)

go_test(
    name = "learners_test",
    srcs = [
        "learners_test.go",
        "means_test.go",
        "tables_test.go",
    ],
    deps = [
        ":learners",
        "//internal/data/blocks",
        "//internal/data/features",
        "//internal/job",
        "//internal/learn",
        "//internal/learn/neural/architecture",
        "//internal/model",
        "//internal/model/network",
        "//internal/model/predictor",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "//io/table",
        "//pipelines",
        "//testing/pipetest",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

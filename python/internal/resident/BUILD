load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "resident",
    srcs = [
        "resident.go",
        "unnamed.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/python/internal/resident",
    visibility = ["//python:__subpackages__"],
    deps = [
        "//internal/data/cellparse",
        "//internal/data/features",
        "//internal/job",
        "//internal/model/hub",
        "//internal/model/predictor",
        "//io/table",
        "//nn",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
        "@org_golang_x_sync//errgroup",
    ],
)

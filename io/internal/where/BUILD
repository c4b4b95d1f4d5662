load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "where",
    srcs = [
        "judge.go",
        "parse.go",
        "rows.go",
        "spelling.go",
        "value.go",
        "where.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/where",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//io/internal/celltext",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
    ],
)

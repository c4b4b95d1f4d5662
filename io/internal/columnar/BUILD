load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "columnar",
    srcs = [
        "columnar.go",
        "fit.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/columnar",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//io/internal/cell",
        "//io/internal/seq",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/compute",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

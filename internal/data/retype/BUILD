load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "retype",
    srcs = ["retype.go"],
    importpath = "github.com/gradbeam/gradbeam/internal/data/retype",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/data/cellparse",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

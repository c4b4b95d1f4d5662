load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "libsvmio",
    srcs = [
        "libsvmio.go",
        "parse.go",
        "read.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/libsvmio",
    visibility = ["//visibility:public"],
    deps = [
        "//io/internal/gather",
        "//io/internal/lines",
        "//io/internal/seq",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
    ],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "gather",
    srcs = [
        "cut.go",
        "format.go",
        "gather.go",
        "scan.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/gather",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//io/internal/seq",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

go_test(
    name = "gather_test",
    srcs = ["gather_test.go"],
    embed = [":gather"],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "typed",
    srcs = [
        "allocator.go",
        "calendar.go",
        "declare.go",
        "emit.go",
        "leaves.go",
        "plan.go",
        "scan.go",
        "text.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/typed",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//internal/base/bridge",
        "//internal/base/memory",
        "//internal/base/text",
        "//internal/base/zone",
        "//io/internal/celltext",
        "//io/internal/gather",
        "//io/internal/where",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

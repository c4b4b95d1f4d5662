load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "lake",
    srcs = [
        "columns.go",
        "deletes.go",
        "plan.go",
        "read.go",
        "records.go",
        "shared.go",
        "vector.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/lake",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//internal/base/bridge",
        "//internal/base/memory",
        "//internal/base/mix",
        "//io/internal/celltext",
        "//io/internal/typed",
        "//io/internal/where",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
        "@com_github_apache_arrow_go_v18//arrow/scalar",
    ],
)

go_test(
    name = "lake_test",
    srcs = [
        "heir_test.go",
        "shared_test.go",
        "vector_test.go",
    ],
    embed = [":lake"],
    deps = [
        "//internal/base/mix",
        "//io/table",
    ],
)

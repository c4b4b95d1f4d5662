load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "idxio",
    srcs = [
        "file.go",
        "idxio.go",
        "plan.go",
        "read.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/idxio",
    visibility = ["//visibility:public"],
    deps = [
        "//io/internal/gather",
        "//io/internal/stream",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
    ],
)

go_test(
    name = "idxio_test",
    srcs = ["idxio_test.go"],
    embed = [":idxio"],
    deps = [
        "//io/internal/tabletest",
        "//io/table",
    ],
)

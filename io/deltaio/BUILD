load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "deltaio",
    srcs = [
        "actions.go",
        "deltaio.go",
        "file.go",
        "log.go",
        "schema.go",
        "snapshot.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/deltaio",
    visibility = ["//visibility:public"],
    deps = [
        "//io/internal/folders",
        "//io/internal/lake",
        "//io/internal/seq",
        "//io/internal/where",
        "//io/parquetio",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_zeebo_xxh3//:xxh3",
    ],
)

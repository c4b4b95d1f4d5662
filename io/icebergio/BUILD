load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "icebergio",
    srcs = [
        "icebergio.go",
        "manifest.go",
        "metadata.go",
        "rest.go",
        "scan.go",
        "schema.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/icebergio",
    visibility = ["//visibility:public"],
    deps = [
        "//io/avroio",
        "//io/internal/folders",
        "//io/internal/lake",
        "//io/internal/seq",
        "//io/internal/stream",
        "//io/internal/typed",
        "//io/internal/where",
        "//io/orcio",
        "//io/parquetio",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_avast_retry_go_v4//:retry-go",
        "@org_golang_x_oauth2//:oauth2",
        "@org_golang_x_oauth2//clientcredentials",
        "@org_golang_x_sync//errgroup",
    ],
)

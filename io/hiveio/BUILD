load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "hiveio",
    srcs = [
        "address.go",
        "hiveio.go",
        "layout.go",
        "logged.go",
        "match.go",
        "metastore.go",
        "plan.go",
        "read.go",
        "sasl.go",
        "statement.go",
        "text.go",
        "thrift.go",
        "times.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/hiveio",
    visibility = ["//visibility:public"],
    deps = [
        "//internal/base/suggest",
        "//internal/base/text",
        "//io/avroio",
        "//io/internal/celltext",
        "//io/internal/folders",
        "//io/internal/gather",
        "//io/internal/kerberos",
        "//io/internal/lake",
        "//io/internal/lines",
        "//io/internal/where",
        "//io/parquetio",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_thrift//lib/go/thrift",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "hiveio_test",
    srcs = [
        "hiveio_test.go",
        "properties_test.go",
    ],
    embed = [":hiveio"],
    deps = [
        "//io/internal/tabletest",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_thrift//lib/go/thrift",
    ],
)

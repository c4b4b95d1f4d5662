load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "csvio",
    srcs = [
        "builder.go",
        "csvio.go",
        "encoding.go",
        "file.go",
        "header.go",
        "layout.go",
        "quotes.go",
        "read.go",
        "sample.go",
        "scanner.go",
        "settings.go",
        "write.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/csvio",
    visibility = ["//visibility:public"],
    deps = [
        "//io/internal/cell",
        "//io/internal/gather",
        "//io/internal/seq",
        "//io/internal/stream",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@org_golang_x_text//encoding",
        "@org_golang_x_text//encoding/charmap",
        "@org_golang_x_text//encoding/htmlindex",
        "@org_golang_x_text//encoding/unicode",
        "@org_golang_x_text//encoding/unicode/utf32",
        "@org_golang_x_text//transform",
    ],
)

go_test(
    name = "csvio_test",
    srcs = [
        "read_test.go",
        "split_test.go",
        "write_test.go",
    ],
    embed = [":csvio"],
    deps = [
        "//io/internal/tabletest",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_klauspost_compress//zstd",
        "@org_golang_x_text//encoding",
        "@org_golang_x_text//encoding/charmap",
        "@org_golang_x_text//encoding/japanese",
        "@org_golang_x_text//encoding/unicode",
    ],
)

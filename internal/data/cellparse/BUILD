load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "cellparse",
    srcs = [
        "array.go",
        "arrow.go",
        "clock.go",
        "cuts.go",
        "duration.go",
        "number.go",
        "plain.go",
        "sparse.go",
        "tags.go",
        "time.go",
        "value.go",
        "vector.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/data/cellparse",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/zone",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@org_golang_x_text//unicode/norm",
    ],
)

go_test(
    name = "cellparse_test",
    srcs = [
        "array_test.go",
        "arrow_test.go",
        "duration_test.go",
        "number_test.go",
        "plain_test.go",
        "time_test.go",
        "vector_test.go",
    ],
    embed = [":cellparse"],
    deps = [
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

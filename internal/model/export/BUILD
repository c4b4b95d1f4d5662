load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "export",
    srcs = [
        "answer.go",
        "arrays.go",
        "calendar.go",
        "clusters.go",
        "export.go",
        "graph.go",
        "inputs.go",
        "numbers.go",
        "prepare.go",
        "sparse.go",
        "trees.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/export",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/data/cellparse",
        "//internal/data/features",
        "//internal/data/pixels",
        "//internal/job",
        "//nn",
        "@org_golang_x_text//unicode/norm",
    ],
)

go_test(
    name = "export_test",
    srcs = [
        "export_test.go",
        "tables_test.go",
    ],
    data = glob(["testdata/**"]),
    deps = [
        ":export",
        "//internal/data/features",
        "//internal/job",
        "//internal/learn/neural/architecture",
        "//internal/model/network",
        "//internal/model/predictor",
        "//io/table",
        "//nn",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "imported",
    srcs = [
        "imported.go",
        "lightgbm.go",
        "onnx_trees.go",
        "operators.go",
        "pipeline.go",
        "ubjson.go",
        "xgboost.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/imported",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/data/cellparse",
        "//internal/data/features",
        "//internal/model",
        "//internal/model/trees",
        "//kernels",
        "//nn",
    ],
)

go_test(
    name = "imported_test",
    srcs = ["imported_test.go"],
    data = glob(["testdata/**"]),
    deps = [
        ":imported",
        "//internal/model/predictor",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

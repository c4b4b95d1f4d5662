load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "trees",
    srcs = [
        "cpu_amd64.go",
        "edges.go",
        "file.go",
        "onnx.go",
        "scorer.go",
        "shap.go",
        "sift.go",
        "sift_amd64.go",
        "sift_amd64.s",
        "tree.go",
        "walk.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/trees",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/data/features",
        "//internal/model",
        "//internal/model/export",
        "//internal/model/metrics",
    ] + select({
        "@rules_go//go/platform:amd64": [
            "//kernels",
            "@org_golang_x_sys//cpu",
        ],
        "//conditions:default": [],
    }),
)

go_test(
    name = "trees_test",
    srcs = [
        "cpu_amd64_test.go",
        "tree_test.go",
    ],
    embed = [":trees"],
    deps = select({
        "@rules_go//go/platform:amd64": [
            "@org_golang_x_sys//cpu",
        ],
        "//conditions:default": [],
    }),
)

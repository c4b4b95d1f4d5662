load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "safetensors",
    srcs = [
        "marshal.go",
        "safetensors.go",
        "unmarshal.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/safetensors",
    visibility = ["//visibility:public"],
    deps = [
        "//nn",
        "//nn/internal/element",
        "//nn/internal/tensor",
    ],
)

go_test(
    name = "safetensors_test",
    srcs = ["safetensors_test.go"],
    data = glob(["testdata/**"]),
    deps = [
        ":safetensors",
        "//nn",
    ],
)

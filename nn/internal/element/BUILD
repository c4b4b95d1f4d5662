load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "element",
    srcs = [
        "element.go",
        "half.go",
        "type.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/nn/internal/element",
    visibility = ["//nn:__subpackages__"],
    deps = ["//nn/internal/tensor"],
)

go_test(
    name = "element_test",
    srcs = ["half_test.go"],
    embed = [":element"],
)

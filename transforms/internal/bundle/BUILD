load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "bundle",
    srcs = ["bundle.go"],
    importpath = "github.com/gradbeam/gradbeam/transforms/internal/bundle",
    visibility = ["//transforms:__subpackages__"],
    deps = [
        "//internal/base/rebalance",
        "//internal/base/sigbus",
        "//nn",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "bundle_test",
    srcs = [
        "bundle_test.go",
        "rebalance_test.go",
    ],
    embed = [":bundle"],
    deps = ["//internal/base/rebalance"],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "rebalance",
    srcs = ["rebalance.go"],
    importpath = "github.com/gradbeam/gradbeam/internal/base/rebalance",
    visibility = ["//:__subpackages__"],
)

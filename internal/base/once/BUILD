load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "once",
    srcs = ["once.go"],
    importpath = "github.com/gradbeam/gradbeam/internal/base/once",
    visibility = ["//:__subpackages__"],
)

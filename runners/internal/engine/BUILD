load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "engine",
    srcs = ["engine.go"],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/engine",
    visibility = ["//runners:__subpackages__"],
    deps = ["@com_github_apache_beam_sdks_v2//go/pkg/beam"],
)

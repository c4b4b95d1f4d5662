load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "cargo",
    srcs = [
        "beam.go",
        "cargo.go",
        "receipt.go",
        "resident.go",
        "worker.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/cargo",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//io/storage",
        "//runners/internal/jvm",
        "//runners/internal/jvm/helpers",
    ],
)

go_test(
    name = "cargo_test",
    srcs = ["cargo_test.go"],
    embed = [":cargo"],
)

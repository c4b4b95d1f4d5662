load("@rules_go//go:def.bzl", "go_binary", "go_library")

go_library(
    name = "gen_lib",
    srcs = ["main.go"],
    importpath = "github.com/gradbeam/gradbeam/internal/model/trees/internal/gen",
    visibility = ["//visibility:private"],
)

go_binary(
    name = "gen",
    embed = [":gen_lib"],
    visibility = ["//internal/model/trees:__subpackages__"],
)

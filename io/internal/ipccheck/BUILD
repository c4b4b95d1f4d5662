load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "ipccheck",
    srcs = ["ipccheck.go"],
    importpath = "github.com/gradbeam/gradbeam/io/internal/ipccheck",
    visibility = ["//io:__subpackages__"],
    deps = ["@com_github_google_flatbuffers//go"],
)

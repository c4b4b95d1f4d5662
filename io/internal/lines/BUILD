load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "lines",
    srcs = [
        "ends.go",
        "lines.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/lines",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//io/internal/gather",
        "//io/internal/stream",
        "//io/table",
        "@org_golang_x_text//encoding/unicode",
        "@org_golang_x_text//transform",
    ],
)

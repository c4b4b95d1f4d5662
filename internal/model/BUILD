load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "model",
    srcs = [
        "metadata.go",
        "scorer.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "//internal/data/features",
        "@org_golang_google_protobuf//encoding/protowire",
    ],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "hub",
    srcs = [
        "cache.go",
        "card.go",
        "client.go",
        "download.go",
        "fetch.go",
        "folder.go",
        "length.go",
        "modules.go",
        "name.go",
        "recipe.go",
        "stage.go",
        "tokenizer.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/model/hub",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/memory",
        "//internal/base/text",
        "//internal/data/pixels",
        "//io/storage",
        "//nn",
        "//nn/safetensors",
        "@com_github_avast_retry_go_v4//:retry-go",
        "@com_github_gofrs_flock//:flock",
    ],
)

go_test(
    name = "hub_test",
    srcs = [
        "card_test.go",
        "fetch_test.go",
    ],
    embed = [":hub"],
    deps = ["//internal/data/tokenizer"],
)

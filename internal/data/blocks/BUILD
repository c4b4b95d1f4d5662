load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "blocks",
    srcs = [
        "cache.go",
        "layout.go",
        "mmap_other.go",
        "mmap_unix.go",
        "pack.go",
        "permutation.go",
        "read.go",
        "rows.go",
        "scan.go",
        "spill.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/data/blocks",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/liveness",
        "//internal/base/memory",
        "//internal/base/mix",
        "//internal/base/scratch",
        "//io/storage",
        "@com_github_cespare_xxhash_v2//:xxhash",
        "@org_golang_x_sync//errgroup",
        "@org_golang_x_sync//singleflight",
    ],
)

go_test(
    name = "blocks_test",
    srcs = [
        "blocks_test.go",
        "pack_test.go",
    ],
    embed = [":blocks"],
    deps = [
        "//internal/base/mix",
        "//testing/storetest",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "memory",
    srcs = [
        "memory.go",
        "process_linux.go",
        "process_other.go",
        "reclaim.go",
        "supervise_linux.go",
        "watch.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/base/memory",
    visibility = ["//:__subpackages__"],
    deps = [
        "@com_github_dustin_go_humanize//:go-humanize",
        "@com_github_kimmachinegun_automemlimit//memlimit",
    ] + select({
        "@rules_go//go/platform:android": [
            "@com_github_prometheus_procfs//:procfs",
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:linux": [
            "@com_github_prometheus_procfs//:procfs",
            "@org_golang_x_sys//unix",
        ],
        "//conditions:default": [],
    }),
)

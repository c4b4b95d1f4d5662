load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "mesh",
    srcs = [
        "buffer.go",
        "connect.go",
        "descriptors.go",
        "gather.go",
        "key.go",
        "link.go",
        "listen.go",
        "mesh.go",
        "run.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn/mesh",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "@com_github_prometheus_procfs//:procfs",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "mesh_test",
    srcs = [
        "descriptors_linux_test.go",
        "mesh_test.go",
    ],
    deps = [
        ":mesh",
        "//internal/learn/mesh/meshtest",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "trace",
    srcs = [
        "cpu_other.go",
        "cpu_unix.go",
        "proc.go",
        "read.go",
        "round.go",
        "sample.go",
        "span.go",
        "thin.go",
        "timer.go",
        "trace.go",
        "tracer.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/trace",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/metrics",
        "//io/storage",
        "//nn",
        "@org_golang_x_sync//errgroup",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "spark",
    srcs = [
        "spark.go",
        "standalone.go",
    ],
    embedsrcs = ["pom.xml"],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/spark",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//runners/internal/engine",
        "//runners/internal/jobserver",
        "//runners/internal/jvm",
    ],
)

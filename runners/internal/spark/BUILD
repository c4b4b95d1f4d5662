load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "spark",
    srcs = [
        "cluster.go",
        "installation.go",
        "ports.go",
        "spark.go",
        "standalone.go",
    ],
    embedsrcs = [
        "beam.xml",
        "pom.xml",
    ],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/spark",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//runners/internal/cargo",
        "//runners/internal/engine",
        "//runners/internal/failure",
        "//runners/internal/jobserver",
        "//runners/internal/jvm",
        "//runners/internal/jvm/helpers",
        "//runners/internal/yarn",
        "@com_github_magiconair_properties//:properties",
    ],
)

go_test(
    name = "spark_test",
    srcs = [
        "cluster_test.go",
        "ports_test.go",
    ],
    embed = [":spark"],
    deps = [
        "//runners/internal/cargo",
        "//runners/internal/engine",
        "//runners/internal/jvm/helpers",
    ],
)

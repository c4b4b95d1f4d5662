load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "flink",
    srcs = [
        "cluster.go",
        "courier.go",
        "flink.go",
        "installation.go",
        "rest.go",
        "session.go",
        "slots.go",
        "standalone.go",
        "tls.go",
    ],
    embedsrcs = [
        "hadoop.xml",
        "pom.xml",
        "standalone.yaml",
    ],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/flink",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//internal/base/fault",
        "//runners/internal/cargo",
        "//runners/internal/engine",
        "//runners/internal/jobserver",
        "//runners/internal/jvm",
        "//runners/internal/yarn",
        "@com_sslmate_software_src_go_pkcs12//:go-pkcs12",
    ],
)

go_test(
    name = "flink_test",
    srcs = [
        "courier_test.go",
        "rest_test.go",
    ],
    embed = [":flink"],
    deps = [
        "//internal/base/fault",
        "//runners/internal/engine",
    ],
)

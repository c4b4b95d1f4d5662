load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "jvm",
    srcs = [
        "address.go",
        "archive.go",
        "cluster.go",
        "group_other.go",
        "group_unix.go",
        "jars.go",
        "java.go",
        "jvm.go",
        "logging.go",
        "output.go",
        "private.go",
    ],
    embedsrcs = ["supervise.sh"],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/jvm",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//internal/base/java",
        "//internal/base/maven",
        "//runners/internal/jvm/helpers",
    ],
)

go_test(
    name = "jvm_test",
    srcs = ["jvm_linux_test.go"],
    embed = [":jvm"],
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "hadoop",
    srcs = [
        "hadoop.go",
        "keytab.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/base/hadoop",
    visibility = ["//:__subpackages__"],
    deps = [
        "@com_github_colinmarc_hdfs_v2//hadoopconf",
        "@com_github_jcmturner_gokrb5_v8//keytab",
    ],
)

go_test(
    name = "hadoop_test",
    srcs = ["hadoop_test.go"],
    embed = [":hadoop"],
)

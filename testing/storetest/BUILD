load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "storetest",
    srcs = [
        "faults.go",
        "gcs.go",
        "hdfs.go",
        "s3.go",
    ],
    embedsrcs = [
        "Cluster.java",
        "hdfs-pom.xml",
    ],
    importpath = "github.com/gradbeam/gradbeam/testing/storetest",
    visibility = ["//visibility:public"],
    deps = [
        "//internal/base/maven",
        "@com_github_aws_aws_sdk_go_v2_credentials//:credentials",
        "@com_github_aws_aws_sdk_go_v2_service_s3//:s3",
        "@com_github_fsouza_fake_gcs_server//fakestorage",
    ],
)

load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "jobserver",
    srcs = [
        "connect.go",
        "jobserver.go",
        "survey.go",
        "workers.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/jobserver",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//internal/base/fault",
        "//internal/base/hadoop",
        "//runners/internal/cargo",
        "//runners/internal/engine",
        "//runners/internal/jvm",
        "//runners/internal/portable",
        "//runners/internal/worker",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/jobmanagement_v1",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/pipeline_v1",
        "@org_golang_google_grpc//:grpc",
        "@org_golang_google_grpc//status",
    ],
)

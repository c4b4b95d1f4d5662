load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "worker",
    srcs = [
        "build.go",
        "container.go",
        "environment.go",
        "harness.go",
        "intercept.go",
        "loopback.go",
        "phantom.go",
        "pool.go",
        "process.go",
        "twice.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/runners/internal/worker",
    visibility = ["//runners:__subpackages__"],
    deps = [
        "//runners/internal/heartbeat",
        "@com_github_apache_beam_sdks_v2//go/container/tools",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/runtime",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/runtime/graphx",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/runtime/harness",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/runtime/harness/init",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/util/hooks",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/util/protox",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/fnexecution_v1",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/pipeline_v1",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/util/grpcx",
        "@org_golang_google_grpc//:grpc",
        "@org_golang_google_grpc//credentials/insecure",
        "@org_golang_google_protobuf//proto",
    ],
)

go_test(
    name = "worker_test",
    srcs = ["build_test.go"],
    embed = [":worker"],
)

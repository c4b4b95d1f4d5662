load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "enginetest",
    srcs = ["enginetest.go"],
    importpath = "github.com/gradbeam/gradbeam/testing/enginetest",
    visibility = ["//visibility:public"],
    deps = [
        "//runners",
        "//runners/standalone",
    ],
)

go_test(
    name = "enginetest_test",
    srcs = [
        "clock_test.go",
        "clusters_test.go",
        "engines_test.go",
        "faults_test.go",
        "hosts_test.go",
        "jobs_test.go",
        "listeners_test.go",
        "private_test.go",
        "processes_test.go",
        "resident_test.go",
        "rounds_test.go",
        "spin_test.go",
        "stranger_test.go",
        "sync_test.go",
        "tables_test.go",
        "trace_test.go",
    ],
    deps = [
        "//io/storage",
        "//pipelines",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/core/state",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam/testing/passert",
    ] + select({
        "@rules_go//go/platform:aix": [
            ":enginetest",
        ],
        "@rules_go//go/platform:android": [
            ":enginetest",
            "//internal/model/predictor",
            "//internal/store/runfolder",
            "//internal/store/trace",
            "//io/table",
            "//kernels",
            "//runners",
            "//runners/standalone",
            "//testing/storetest",
            "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/fnexecution_v1",
            "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/jobmanagement_v1",
            "@org_golang_google_grpc//:grpc",
            "@org_golang_google_grpc//codes",
            "@org_golang_google_grpc//credentials/insecure",
            "@org_golang_google_grpc//status",
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:darwin": [
            ":enginetest",
        ],
        "@rules_go//go/platform:dragonfly": [
            ":enginetest",
        ],
        "@rules_go//go/platform:freebsd": [
            ":enginetest",
        ],
        "@rules_go//go/platform:illumos": [
            ":enginetest",
        ],
        "@rules_go//go/platform:ios": [
            ":enginetest",
        ],
        "@rules_go//go/platform:linux": [
            ":enginetest",
            "//internal/model/predictor",
            "//internal/store/runfolder",
            "//internal/store/trace",
            "//io/table",
            "//kernels",
            "//runners",
            "//runners/standalone",
            "//testing/storetest",
            "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/fnexecution_v1",
            "@com_github_apache_beam_sdks_v2//go/pkg/beam/model/jobmanagement_v1",
            "@org_golang_google_grpc//:grpc",
            "@org_golang_google_grpc//codes",
            "@org_golang_google_grpc//credentials/insecure",
            "@org_golang_google_grpc//status",
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:netbsd": [
            ":enginetest",
        ],
        "@rules_go//go/platform:openbsd": [
            ":enginetest",
        ],
        "@rules_go//go/platform:solaris": [
            ":enginetest",
        ],
        "//conditions:default": [],
    }),
)

load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "learn",
    srcs = [
        "aim.go",
        "arena.go",
        "arena_other.go",
        "arena_unix.go",
        "calibrate.go",
        "group.go",
        "importance.go",
        "learn.go",
        "message.go",
        "passes.go",
        "periodic.go",
        "refit.go",
        "run.go",
        "schedule.go",
        "sum.go",
        "team.go",
        "update.go",
        "validate.go",
        "weights.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/learn",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/fault",
        "//internal/base/memory",
        "//internal/base/mix",
        "//internal/base/suggest",
        "//internal/data/blocks",
        "//internal/data/features",
        "//internal/job",
        "//internal/learn/compress",
        "//internal/learn/mesh",
        "//internal/model",
        "//internal/model/metrics",
        "//internal/model/predictor",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "@com_github_apache_arrow_go_v18//arrow",
    ] + select({
        "@rules_go//go/platform:aix": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:android": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:darwin": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:dragonfly": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:freebsd": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:illumos": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:ios": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:linux": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:netbsd": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:openbsd": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:solaris": [
            "@org_golang_x_sys//unix",
        ],
        "//conditions:default": [],
    }),
)

go_test(
    name = "learn_test",
    srcs = [
        "arena_test.go",
        "group_test.go",
        "refit_test.go",
        "schedule_test.go",
        "sum_test.go",
        "validate_test.go",
    ],
    embed = [":learn"],
    deps = [
        "//internal/data/blocks",
        "//internal/job",
        "//internal/store/runfolder",
    ],
)

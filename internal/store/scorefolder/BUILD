load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "scorefolder",
    srcs = [
        "account.go",
        "columns.go",
        "receipt.go",
        "task.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/store/scorefolder",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/scratch",
        "//internal/data/features",
        "//internal/data/retype",
        "//internal/model/metrics",
        "//internal/store/jsonfile",
        "//internal/store/recordfile",
        "//internal/store/reportfile",
        "//internal/store/runfolder",
        "//internal/store/scorefolder/ledger",
        "//internal/store/tables",
        "//internal/store/trace",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/memory",
        "@org_golang_x_sync//errgroup",
    ],
)

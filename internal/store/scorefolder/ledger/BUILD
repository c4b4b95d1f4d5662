load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "ledger",
    srcs = [
        "compare.go",
        "copies.go",
        "file.go",
        "files.go",
        "gone.go",
        "ledger.go",
        "locate.go",
        "log.go",
        "version.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/store/scorefolder/ledger",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/bridge",
        "//internal/base/mix",
        "//internal/store/tables",
        "//io/storage",
        "//io/table",
        "@com_github_apache_arrow_go_v18//arrow",
        "@org_golang_x_sync//errgroup",
    ],
)

go_test(
    name = "ledger_test",
    srcs = [
        "ledger_test.go",
        "log_test.go",
    ],
    data = glob(["testdata/**"]),
    embed = [":ledger"],
    deps = [
        "//internal/base/bridge",
        "//io/storage",
        "//io/table",
    ],
)

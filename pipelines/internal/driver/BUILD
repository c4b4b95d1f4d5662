load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "driver",
    srcs = [
        "driver.go",
        "model.go",
        "runner.go",
        "supervisor.go",
        "watch.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/pipelines/internal/driver",
    visibility = ["//pipelines:__subpackages__"],
    deps = [
        "//internal/base/fault",
        "//internal/job",
        "//internal/model/hub",
        "//internal/store/runfolder",
        "//internal/store/trace",
        "//io/storage",
        "//nn",
        "//pipelines/internal/console",
        "//pipelines/internal/console/progress",
        "//runners",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_dustin_go_humanize//:go-humanize",
    ],
)

go_test(
    name = "driver_test",
    srcs = ["runner_test.go"],
    embed = [":driver"],
    deps = [
        "//internal/job",
        "//pipelines/internal/console",
    ],
)

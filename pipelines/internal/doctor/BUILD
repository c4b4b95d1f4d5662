load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "doctor",
    srcs = [
        "devices.go",
        "doctor.go",
        "machine.go",
        "probe.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/pipelines/internal/doctor",
    visibility = ["//pipelines:__subpackages__"],
    deps = [
        "//internal/base/fault",
        "//internal/base/java",
        "//internal/base/scratch",
        "//internal/job",
        "//internal/model/backends",
        "//internal/store/runfolder",
        "//io/storage",
        "//io/table",
        "//kernels",
        "//pipelines/internal/console",
        "//pipelines/internal/driver",
        "//pipelines/internal/paths",
        "//runners",
        "@com_github_apache_beam_sdks_v2//go/pkg/beam",
        "@com_github_klauspost_cpuid_v2//:cpuid",
    ],
)

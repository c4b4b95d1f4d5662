load("@rules_go//go:def.bzl", "go_binary", "go_library")

go_library(
    name = "probe_lib",
    srcs = [
        "main.go",
        "peak_amd64.go",
        "peak_amd64.s",
        "peak_other.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/bench/probe",
    visibility = ["//visibility:private"],
    deps = [
        "//kernels",
        "//nn",
        "//nn/safetensors",
    ],
)

go_binary(
    name = "probe",
    embed = [":probe_lib"],
    visibility = ["//visibility:public"],
)

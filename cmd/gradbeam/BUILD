load("@rules_go//go:def.bzl", "go_binary", "go_library", "go_test")

go_library(
    name = "gradbeam_lib",
    srcs = [
        "dataflow.go",
        "doctor.go",
        "evaluate.go",
        "flags.go",
        "main.go",
        "memory.go",
        "predict.go",
        "report.go",
        "serve.go",
        "train.go",
        "tune.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/cmd/gradbeam",
    visibility = ["//visibility:private"],
    deps = [
        "//pipelines",
        "//runners",
        "@com_github_spf13_cobra//:cobra",
    ],
)

go_binary(
    name = "gradbeam",
    embed = [":gradbeam_lib"],
    visibility = ["//visibility:public"],
)

go_test(
    name = "gradbeam_test",
    srcs = [
        "doctor_test.go",
        "evaluate_test.go",
        "ledger_test.go",
        "main_test.go",
        "predict_test.go",
        "schedule_test.go",
        "scoring_helpers_test.go",
        "serve_test.go",
        "train_linux_test.go",
        "train_test.go",
        "tune_test.go",
    ],
    data = glob(["testdata/**"]),
    embed = [":gradbeam_lib"],
    deps = [
        "//internal/ledger",
        "//internal/predictor",
        "//internal/runfolder",
        "//io/storage",
        "//io/table",
        "//nn",
        "//pipelines",
        "//runners",
        "//testing/storetest",
        "//testing/tinymodel",
    ],
)

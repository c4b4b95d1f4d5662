load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "formats",
    srcs = ["formats.go"],
    importpath = "github.com/gradbeam/gradbeam/io/formats",
    visibility = ["//visibility:public"],
    deps = [
        "//io/arrowio",
        "//io/avroio",
        "//io/csvio",
        "//io/hiveio",
        "//io/idxio",
        "//io/imageio",
        "//io/jsonlio",
        "//io/libsvmio",
        "//io/npyio",
        "//io/parquetio",
        "//io/tario",
        "//io/tfrecordio",
    ],
)

go_test(
    name = "formats_test",
    srcs = [
        "adult_test.go",
        "fixtures_test.go",
        "fuzz_test.go",
        "hive_test.go",
        "rows_test.go",
        "write_test.go",
    ],
    data = glob(["testdata/**"]),
    embed = [":formats"],
    deps = [
        "//io/internal/stream",
        "//io/internal/tabletest",
        "//io/storage",
        "//io/table",
        "//testing/hivetest",
        "//testing/storetest",
        "@com_github_apache_arrow_go_v18//arrow",
        "@com_github_apache_arrow_go_v18//arrow/array",
        "@com_github_apache_arrow_go_v18//arrow/ipc",
        "@com_github_apache_arrow_go_v18//arrow/memory",
    ],
)

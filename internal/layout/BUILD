load("@rules_go//go:def.bzl", "go_test")

go_test(
    name = "layout_test",
    srcs = ["layout_test.go"],
)

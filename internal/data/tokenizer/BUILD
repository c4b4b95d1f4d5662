load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "tokenizer",
    srcs = [
        "added.go",
        "bpe.go",
        "bytelevel.go",
        "frame.go",
        "normalise.go",
        "parse.go",
        "pattern.go",
        "precompiled.go",
        "split.go",
        "text.go",
        "tokenizer.go",
        "unicode.go",
        "unigram.go",
        "vocabulary.go",
        "wordpiece.go",
        "words.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/data/tokenizer",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/text",
        "@org_golang_x_text//unicode/norm",
        "@org_golang_x_text//unicode/rangetable",
    ],
)

go_test(
    name = "tokenizer_test",
    srcs = [
        "pattern_test.go",
        "tokenizer_test.go",
    ],
    data = glob(["testdata/**"]),
    embed = [":tokenizer"],
)

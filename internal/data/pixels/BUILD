load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "pixels",
    srcs = [
        "backdrop.go",
        "decode.go",
        "exact.go",
        "flatten.go",
        "image.go",
        "normalise.go",
        "orientation.go",
        "recipe.go",
        "resize.go",
        "view.go",
        "ycbcr.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/internal/data/pixels",
    visibility = ["//:__subpackages__"],
    deps = [
        "//internal/base/mix",
        "//internal/base/suggest",
        "//internal/data/pixels/internal/baseline",
        "//internal/data/pixels/internal/simd",
        "//internal/data/pixels/internal/tiff",
        "@org_golang_x_image//bmp",
        "@org_golang_x_image//tiff",
        "@org_golang_x_image//webp",
    ],
)

go_test(
    name = "pixels_test",
    srcs = [
        "decode_test.go",
        "normalise_test.go",
        "pngsuite_test.go",
        "recipe_test.go",
        "view_test.go",
    ],
    data = glob(["testdata/**"]),
    embed = [":pixels"],
)

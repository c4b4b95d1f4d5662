load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "kernels",
    srcs = [
        "activation.go",
        "attention.go",
        "avx2_amd64.go",
        "avx2_amd64.s",
        "avx512_amd64.go",
        "avx512_amd64.s",
        "batchnorm.go",
        "blas.go",
        "check.go",
        "conv.go",
        "conv_input_grad.go",
        "conv_slide.go",
        "conv_weight_grad.go",
        "doc.go",
        "encode.go",
        "encode_weights.go",
        "epilogue.go",
        "gemm.go",
        "gemm_bf16.go",
        "grid.go",
        "layernorm.go",
        "neon_arm64.s",
        "optimizer.go",
        "panels.go",
        "pooling.go",
        "precision.go",
        "product.go",
        "reduce.go",
        "routines.go",
        "scratch.go",
        "softmax.go",
        "sweep.go",
        "threads.go",
        "tier.go",
        "tier_amd64.go",
        "tier_arm64.go",
        "tier_other.go",
        "transpose.go",
        "twin.go",
        "twin_encode.go",
        "twin_matrix.go",
        "twin_strip.go",
        "twin_vector.go",
        "vector.go",
        "window.go",
        "winograd.go",
        "winograd_grad.go",
        "winograd_matrices.go",
        "winograd_source.go",
        "winograd_weights.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/kernels",
    visibility = ["//visibility:public"],
    deps = [
        "@org_gonum_v1_gonum//blas",
        "@org_gonum_v1_gonum//blas/gonum",
    ] + select({
        "@rules_go//go/platform:amd64": [
            "@com_github_klauspost_cpuid_v2//:cpuid",
            "@org_golang_x_sys//cpu",
        ],
        "//conditions:default": [],
    }),
)

go_test(
    name = "kernels_test",
    srcs = [
        "attention_test.go",
        "benchmark_test.go",
        "conv_test.go",
        "example_test.go",
        "gemm_test.go",
        "guard_other_test.go",
        "guard_unix_test.go",
        "helpers_test.go",
        "precision_test.go",
        "rows_test.go",
        "threads_test.go",
        "tier_amd64_test.go",
        "twin_test.go",
    ],
    embed = [":kernels"],
    deps = [
        "@org_gonum_v1_gonum//blas",
        "@org_gonum_v1_gonum//blas/blas32",
        "@org_gonum_v1_gonum//blas/gonum",
    ] + select({
        "@rules_go//go/platform:aix": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:android": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:darwin": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:dragonfly": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:freebsd": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:illumos": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:ios": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:linux": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:netbsd": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:openbsd": [
            "@org_golang_x_sys//unix",
        ],
        "@rules_go//go/platform:solaris": [
            "@org_golang_x_sys//unix",
        ],
        "//conditions:default": [],
    }),
)

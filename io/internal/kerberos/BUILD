load("@rules_go//go:def.bzl", "go_library", "go_test")

go_library(
    name = "kerberos",
    srcs = [
        "kerberos.go",
        "session.go",
        "settings.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/kerberos",
    visibility = ["//io:__subpackages__"],
    deps = [
        "//internal/base/hadoop",
        "@com_github_jcmturner_gokrb5_v8//client",
        "@com_github_jcmturner_gokrb5_v8//config",
        "@com_github_jcmturner_gokrb5_v8//credentials",
        "@com_github_jcmturner_gokrb5_v8//crypto",
        "@com_github_jcmturner_gokrb5_v8//crypto/etype",
        "@com_github_jcmturner_gokrb5_v8//gssapi",
        "@com_github_jcmturner_gokrb5_v8//iana/keyusage",
        "@com_github_jcmturner_gokrb5_v8//spnego",
        "@com_github_jcmturner_gokrb5_v8//types",
    ],
)

go_test(
    name = "kerberos_test",
    srcs = ["settings_test.go"],
    embed = [":kerberos"],
)

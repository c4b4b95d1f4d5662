load("@rules_go//go:def.bzl", "go_library")

go_library(
    name = "kerberos",
    srcs = [
        "kerberos.go",
        "session.go",
    ],
    importpath = "github.com/gradbeam/gradbeam/io/internal/kerberos",
    visibility = ["//io:__subpackages__"],
    deps = [
        "@com_github_jcmturner_gokrb5_v8//client",
        "@com_github_jcmturner_gokrb5_v8//config",
        "@com_github_jcmturner_gokrb5_v8//credentials",
        "@com_github_jcmturner_gokrb5_v8//crypto",
        "@com_github_jcmturner_gokrb5_v8//crypto/etype",
        "@com_github_jcmturner_gokrb5_v8//gssapi",
        "@com_github_jcmturner_gokrb5_v8//iana/keyusage",
        "@com_github_jcmturner_gokrb5_v8//keytab",
        "@com_github_jcmturner_gokrb5_v8//spnego",
        "@com_github_jcmturner_gokrb5_v8//types",
    ],
)

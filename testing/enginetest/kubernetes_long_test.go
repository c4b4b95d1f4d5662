//go:build linux && long

package enginetest_test

import (
	"crypto/rand"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func TestKubernetesAcceptsTheManifests(t *testing.T) {
	onGateway(t, func() {
		if _, err := exec.LookPath("kube-apiserver"); err != nil {
			t.Skip("this test needs kube-apiserver, kubectl and etcd on the PATH; see docs/development.md")
		}
	}, func() {
		dir, token := t.TempDir(), rand.Text()
		check(t, os.WriteFile(dir+"/tokens", []byte(token+",tester,1,system:masters\n"), 0o600))
		shell(t, "openssl genrsa -out '%s/key' 2048", dir)
		for _, command := range []string{
			"etcd",
			"kube-apiserver --etcd-servers=http://localhost:2379 --bind-address=127.0.0.1 --advertise-address=" + addressOf("gateway") +
				" --cert-dir=. --token-auth-file=tokens --service-account-issuer=test --service-account-key-file=key --service-account-signing-key-file=key",
		} {
			words := strings.Fields(command)
			server := exec.CommandContext(t.Context(), words[0], words[1:]...)
			server.Dir = dir
			check(t, server.Start())
			t.Cleanup(func() { _ = server.Wait() })
		}
		kubectl := func(args ...string) (string, error) {
			login := []string{"--server=https://127.0.0.1:6443", "--insecure-skip-tls-verify", "--token=" + token, "--cache-dir=" + dir, "--kubeconfig=/dev/null"}
			output, err := exec.Command("kubectl", append(login, args...)...).CombinedOutput()
			return string(output), err
		}
		eventually(t, "the API server is ready", func() bool {
			_, err := kubectl("get", "namespace", "default")
			return err == nil
		})
		output, err := kubectl("apply", "--validate=strict", "--warnings-as-errors", "-f", "../../deploy")
		if strings.Count(output, " created\n") != 11 || err != nil {
			t.Errorf("%v:\n%s", err, output)
		}
	})
}

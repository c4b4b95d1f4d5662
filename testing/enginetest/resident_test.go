//go:build linux

package enginetest_test

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/testing/enginetest"
)

func TestAFlinkClusterKeepsBeam(t *testing.T) { checkResidentBeam(t, enginetest.Flink2) }

func checkResidentBeam(t *testing.T, e enginetest.Engine) {
	temporary, signs := t.TempDir(), t.TempDir()
	t.Setenv("TMPDIR", temporary)
	_, o := e.BareCluster(t)
	o.Env = map[string]string{signsVariable: signs}
	const processes = 3
	keptJars := func() (jars []string) {
		check(t, filepath.WalkDir(temporary, func(path string, _ os.DirEntry, _ error) error {
			if strings.HasPrefix(filepath.Base(path), "gradbeam-0-beam-") {
				jars = append(jars, path)
			}
			return nil
		}))
		if len(jars) != processes {
			t.Fatalf("the cluster keeps %q", jars)
		}
		return jars
	}

	newSite(t, o, t.TempDir()).matches(train)
	var list struct{ TaskManagers []struct{ ID string } }
	askFlink(t, o.Master+"/taskmanagers", &list)
	for _, path := range []string{"/jobmanager", "/taskmanagers/" + list.TaskManagers[0].ID} {
		var dump struct{ ThreadInfos []struct{ ThreadName string } }
		askFlink(t, o.Master+path+"/thread-dump", &dump)
		keepers := 0
		for _, thread := range dump.ThreadInfos {
			if strings.HasPrefix(thread.ThreadName, "gradbeam-0-beam-") {
				keepers++
			}
		}
		if keepers != 1 {
			t.Errorf("%s has loaded Beam %d times for all jobs to share", path, keepers)
		}
	}

	// The next job counts on the jars, fails, and is sent again with them.
	for _, jar := range keptJars() {
		check(t, os.Remove(jar))
	}
	checkFailure(t, enginetest.Open(t, o))
	keptJars()
	awaitWorkersGone(t, signs)
}

func askFlink(t *testing.T, address string, answer any) {
	t.Helper()
	request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+address, nil)
	check(t, err)
	response, err := http.DefaultClient.Do(request)
	check(t, err)
	defer response.Body.Close()
	check(t, json.NewDecoder(response.Body).Decode(answer))
}

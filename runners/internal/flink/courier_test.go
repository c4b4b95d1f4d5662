package flink

import (
	"cmp"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/fault"
)

func TestLargeFilesGoOnlyToMachinesThatMayLackThem(t *testing.T) {
	managers := `{"id":"a","slotsNumber":2}`
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintf(w, `{"taskmanagers":[%s]}`, managers)
	}))
	defer cluster.Close()
	dir := t.TempDir()
	c := courier{mustParse(t, cluster.URL), 2, "small.jar", []string{dir + "/beam.jar", dir + "/worker.jar"}}
	// job gives the number of files in each submission.
	job := func(outcomes ...error) (files []int) {
		err := c.deliver(t.Context(), dir, func() error {
			list, err := os.ReadFile(dir + "/job-files")
			files = append(files, len(strings.Split(string(list), "\n")))
			return cmp.Or(err, outcomes[len(files)-1])
		})
		if err != nil {
			t.Error(err)
		}
		return files
	}
	got := fmt.Sprint(job(nil), job(nil), job(fault.AbsentWorker, nil), job(fault.AbsentBeam, nil))
	managers += `,{"id":"b","slotsNumber":1}`
	if got += fmt.Sprint(" ", job(nil), job(nil)); got != "[3] [1] [1 3] [1 3] [3] [3]" {
		t.Errorf("got %s", got)
	}
}

package flink

import (
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/gradbeam/gradbeam/runners/internal/engine"
)

func TestHaltCancelsOnlyTheNamedJobAndWaitsForIt(t *testing.T) {
	states := []string{"RUNNING", "CANCELLING", "CANCELED"}
	var cancels atomic.Int32
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + r.URL.String() {
		case "GET /jobs/overview":
			fmt.Fprintf(w, `{"jobs":[{"jid":"a","name":"theirs","state":"RUNNING"},{"jid":"b","name":"ours","state":%q}]}`, states[cancels.Load()])
		case "PATCH /jobs/b?mode=cancel":
			cancels.Add(1)
		default:
			t.Errorf("unexpected %s %s", r.Method, r.URL)
		}
	}))
	defer cluster.Close()
	if err := mustParse(t, cluster.URL).halt(t.Context(), "ours"); err != nil || states[cancels.Load()] != "CANCELED" {
		t.Errorf("got %v, with the job %s", err, states[cancels.Load()])
	}
}

func TestTheClustersVersionChoosesTheJars(t *testing.T) {
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"slots-total":8,"flink-version":"1.17.2"}`)
	}))
	defer cluster.Close()
	_, err := Open(t.Context(), engine.Config{Master: cluster.URL, Options: engine.Options{"workers": "loopback"}})
	if !strings.HasPrefix(fmt.Sprint(err), `there are jars for Flink 1.20, 2.0, 2.1, but not "1.17"`) {
		t.Errorf("got %v", err)
	}
}

func TestAJobAfterAFailureLeavesOutADeadTaskManager(t *testing.T) {
	var looks atomic.Int32
	cluster := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		look, dead := looks.Add(1), `,{"id":"b","slotsNumber":1,"timeSinceLastHeartbeat":7}`
		if look > 3 {
			dead = ""
		}
		fmt.Fprintf(w, `{"taskmanagers":[{"id":"a","slotsNumber":2,"timeSinceLastHeartbeat":%d}%s]}`, look, dead)
	}))
	defer cluster.Close()
	fit := mustParse(t, cluster.URL).fitting(3)
	if before, after := fit(t.Context(), false), fit(t.Context(), true); before != nil || after["parallelism"] != 2 {
		t.Errorf("the options are %v, and after a failure %v", before, after)
	}
}

func mustParse(t *testing.T, address string) *rest {
	t.Helper()
	r, err := parseRest(address)
	if err != nil {
		t.Fatal(err)
	}
	return r
}

func TestAddresses(t *testing.T) {
	for address, want := range map[string]string{
		"jm": "http://jm:8081", "jm:80": "http://jm:80", "http://jm:80/": "http://jm:80", "[::1]": "http://[::1]:8081",
		"https://flink.corp": "https://flink.corp:443", "http://gate/team/flink/#/overview": "http://gate:80/team/flink",
	} {
		if got := mustParse(t, address).String(); got != want {
			t.Errorf("%s: got %s, want %s", address, got, want)
		}
	}
	if _, err := parseRest("spark://m:7077"); !errors.Is(err, engine.ErrOptions) {
		t.Errorf("another engine's address gave %v", err)
	}
}

func TestYARNsProxyIsBypassed(t *testing.T) {
	manager := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/ws/v1/cluster/apps/application_17_0001" {
			fmt.Fprint(w, `{"app":{"amRPCAddress":"node3:40123"}}`)
		}
	}))
	defer manager.Close()
	r := mustParse(t, manager.URL+"/proxy/application_17_0001/")
	if err := r.bypassYARN(t.Context()); err != nil || r.String() != "http://node3:40123" {
		t.Errorf("got %s, %v", r, err)
	}
}

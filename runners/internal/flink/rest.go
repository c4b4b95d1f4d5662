package flink

import (
	"context"
	"encoding/json"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strings"
	"time"
)

// rest is the address of a cluster's REST interface: HOST, HOST:PORT or a URL.
type rest string

func (r rest) hostAndPort() string {
	address := strings.TrimSuffix(string(r), "/")
	if _, after, ok := strings.Cut(address, "://"); ok {
		address = after
	}
	if _, _, err := net.SplitHostPort(address); err != nil {
		return address + ":8081"
	}
	return address
}

// call decodes the answer into result, unless that is nil.
func (r rest) call(ctx context.Context, method, path string, result any) error {
	scheme := "http://"
	if strings.HasPrefix(string(r), "https://") {
		scheme = "https://"
	}
	ctx, stop := context.WithTimeout(ctx, 30*time.Second)
	defer stop()
	request, err := http.NewRequestWithContext(ctx, method, scheme+r.hostAndPort()+path, nil)
	if err != nil {
		return err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s", method, request.URL, response.Status)
	}
	if result == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(result)
}

type overview struct {
	Slots   int    `json:"slots-total"` // 0 where the cluster starts TaskManagers on demand
	Version string `json:"flink-version"`
}

func (r rest) overview(ctx context.Context) (o overview, err error) {
	if err := r.call(ctx, http.MethodGet, "/overview", &o); err != nil {
		return o, fmt.Errorf("no Flink cluster answers at %s: %w\n(give the address of its web interface, by default on port 8081)", r, err)
	}
	return o, nil
}

// minorVersion is 1.20 for 1.20.3, and empty for a build that names none.
func (o overview) minorVersion() string {
	parts := strings.Split(o.Version, ".")
	if len(parts) < 3 {
		return ""
	}
	return parts[0] + "." + parts[1]
}

// halt cancels the named job, if the cluster has it, and waits until it has ended.
func (r rest) halt(ctx context.Context, name string) error {
	for {
		id, err := r.unfinished(ctx, name)
		if err != nil || id == "" {
			return err
		}
		// This is refused if the job has just ended, which the next look shows.
		refusal := r.call(ctx, http.MethodPatch, "/jobs/"+id+"?mode=cancel", nil)
		select {
		case <-ctx.Done():
			if refusal != nil {
				return refusal
			}
			return fmt.Errorf("the cluster is still cancelling it as %s", id)
		case <-time.After(200 * time.Millisecond):
		}
	}
}

func (r rest) unfinished(ctx context.Context, name string) (id string, err error) {
	var all struct {
		Jobs []struct{ Jid, Name, State string }
	}
	if err := r.call(ctx, http.MethodGet, "/jobs/overview", &all); err != nil {
		return "", err
	}
	for _, job := range all.Jobs {
		if job.Name == name && !slices.Contains([]string{"FINISHED", "FAILED", "CANCELED"}, job.State) {
			return job.Jid, nil
		}
	}
	return "", nil
}

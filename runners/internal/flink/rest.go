package flink

import (
	"cmp"
	"context"
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/runners/internal/engine"
)

// A rest is a cluster's REST interface. Its URL has a port, and a path that does not end in a slash.
type rest struct {
	url.URL
	// certificate is the one that the cluster last showed, if it has TLS.
	certificate *x509.Certificate
}

// parseRest reads HOST, HOST:PORT or a URL.
func parseRest(address string) (*rest, error) {
	port := "8081"
	if !strings.Contains(address, "://") {
		address = "http://" + address
	}
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || u.Scheme != "http" && u.Scheme != "https" {
		return nil, engine.Refusef("%s is not the address of a Flink cluster: give HOST:PORT, its web interface's URL, or yarn", address)
	}
	path := strings.TrimRight(u.Path, "/")
	if u.Scheme == "https" {
		port = "443"
	} else if path != "" { // a proxy's
		port = "80"
	}
	return &rest{URL: url.URL{Scheme: u.Scheme, Host: net.JoinHostPort(u.Hostname(), cmp.Or(u.Port(), port)), Path: path}}, nil
}

// client also offers the one cipher that Flink has by default before 2.1.
var client = func() *http.Client {
	ciphers := []uint16{tls.TLS_RSA_WITH_AES_128_CBC_SHA}
	for _, suite := range tls.CipherSuites() {
		ciphers = append(ciphers, suite.ID)
	}
	return &http.Client{Timeout: 30 * time.Second, Transport: &http.Transport{
		Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, TLSClientConfig: &tls.Config{CipherSuites: ciphers},
	}}
}()

// call decodes the answer into result, unless that is nil.
func (r *rest) call(ctx context.Context, method, path string, result any) error {
	request, err := http.NewRequestWithContext(ctx, method, r.String()+path, nil)
	if err != nil {
		return err
	}
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.TLS != nil {
		r.certificate = response.TLS.PeerCertificates[0]
	}
	if response.StatusCode/100 != 2 {
		return fmt.Errorf("%s %s: %s", method, request.URL, response.Status)
	}
	if result == nil {
		return nil
	}
	return json.NewDecoder(response.Body).Decode(result)
}

var yarnProxy = regexp.MustCompile(`^/proxy/(application_\d+_\d+)$`)

// bypassYARN goes to the session behind YARN's proxy, which lets no job through.
func (r *rest) bypassYARN(ctx context.Context) error {
	found := yarnProxy.FindStringSubmatch(r.Path)
	if found == nil {
		return nil
	}
	var report struct{ App struct{ AMRPCAddress string } }
	r.Path = ""
	if err := r.call(ctx, http.MethodGet, "/ws/v1/cluster/apps/"+found[1], &report); err != nil || report.App.AMRPCAddress == "" {
		return fmt.Errorf("YARN does not say where %s runs (%w): give the AM host and RPC port that `yarn application -status` prints",
			found[1], cmp.Or(err, errors.New("it is not running")))
	}
	*r = rest{URL: url.URL{Scheme: "http", Host: report.App.AMRPCAddress}}
	return nil
}

type overview struct {
	Slots   int    `json:"slots-total"` // 0 where the cluster starts TaskManagers on demand
	Version string `json:"flink-version"`
}

func (r *rest) overview(ctx context.Context) (o overview, err error) {
	if err = r.call(ctx, http.MethodGet, "/overview", &o); err == nil {
		return o, nil
	}
	remedy := "give the address of its web interface, by default on port 8081"
	if _, untrusted := errors.AsType[x509.UnknownAuthorityError](err); untrusted {
		remedy = "set SSL_CERT_FILE to a PEM file with its certificate, or its authority's"
	}
	return o, fmt.Errorf("no Flink cluster answers at %s: %w\n(%s)", r, err, remedy)
}

// halt cancels the named job, if the cluster has it, and waits until it has ended.
func (r *rest) halt(ctx context.Context, name string) error {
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

func (r *rest) unfinished(ctx context.Context, name string) (id string, err error) {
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

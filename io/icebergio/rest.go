package icebergio

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/avast/retry-go/v4"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"
)

// Secrets come from the environment, since a path is printed and stored.
const (
	tokenVariable      = "ICEBERG_TOKEN"
	credentialVariable = "ICEBERG_CREDENTIAL" // ID:SECRET
	serverVariable     = "ICEBERG_OAUTH2_SERVER_URI"
	scopeVariable      = "ICEBERG_SCOPE"
)

const (
	callTimeout = 2 * time.Minute
	attempts    = 8
)

// An address is an iceberg:// path taken apart.
type address struct {
	base                        string // the URL before /v1
	warehouse, namespace, table string
}

func parseAddress(path string) (a address, _ error) {
	transports := map[string]string{"iceberg": "https", "iceberg+https": "https", "iceberg+http": "http"}
	u, err := url.Parse(path)
	if err == nil && u.User != nil {
		return a, fmt.Errorf("an iceberg:// path takes no password; set %s or %s", tokenVariable, credentialVariable)
	}
	if err != nil || transports[u.Scheme] == "" || u.Host == "" || strings.Count(strings.TrimRight(u.Path, "/"), "/") < 2 {
		return a, fmt.Errorf("%s names no table; write iceberg://HOST/NAMESPACE/TABLE, or iceberg+http:// for a catalogue without TLS", path)
	}
	names := strings.Split(strings.TrimRight(u.Path, "/"), "/")
	n := len(names)
	a.base = transports[u.Scheme] + "://" + u.Host + strings.Join(names[:n-2], "/")
	a.warehouse, a.namespace, a.table = u.Query().Get("warehouse"), names[n-2], names[n-1]
	return a, nil
}

// askCatalogue gets a table's metadata, and the name of its file, from a REST catalogue.
func askCatalogue(ctx context.Context, path string) (_ *metadata, file string, _ error) {
	a, err := parseAddress(path)
	if err != nil {
		return nil, "", err
	}
	var answer struct {
		Metadata metadata
		File     string `json:"metadata-location"`
	}
	if err := a.load(ctx, &answer); err != nil {
		return nil, "", fmt.Errorf("the Iceberg catalogue at %s cannot give %s.%s: %w", a.base, a.namespace, a.table, err)
	}
	return &answer.Metadata, answer.File, nil
}

func (a address) load(ctx context.Context, answer any) error {
	client, query := a.client(ctx), ""
	if a.warehouse != "" {
		query = "?warehouse=" + url.QueryEscape(a.warehouse)
	}
	var config struct{ Defaults, Overrides map[string]string }
	if err := get(ctx, client, a.base+"/v1/config"+query, &config); err != nil {
		return err
	}
	setting := func(key string) string { return cmp.Or(config.Overrides[key], config.Defaults[key]) }
	levels := strings.Split(a.namespace, ".")
	for i, level := range levels {
		levels[i] = url.PathEscape(level)
	}
	root := strings.TrimRight(a.base+"/v1/"+strings.Trim(setting("prefix"), "/"), "/")
	namespace := strings.Join(levels, cmp.Or(setting("namespace-separator"), "%1F"))
	return get(ctx, client, root+"/namespaces/"+namespace+"/tables/"+url.PathEscape(a.table), answer)
}

func (a address) client(ctx context.Context) *http.Client {
	client := new(http.Client)
	if token := os.Getenv(tokenVariable); token != "" {
		client = oauth2.NewClient(ctx, oauth2.StaticTokenSource(&oauth2.Token{AccessToken: token}))
	} else if id, secret, ok := strings.Cut(os.Getenv(credentialVariable), ":"); ok {
		login := clientcredentials.Config{
			ClientID: id, ClientSecret: secret, Scopes: []string{cmp.Or(os.Getenv(scopeVariable), "catalog")},
			TokenURL: cmp.Or(os.Getenv(serverVariable), a.base+"/v1/oauth/tokens"), AuthStyle: oauth2.AuthStyleInParams,
		}
		client = login.Client(ctx)
	}
	client.Timeout = callTimeout
	// The token would follow a redirection to any host.
	client.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return client
}

// A busyError is an answer that may be another next time.
type busyError struct{ error }

func get(ctx context.Context, client *http.Client, location string, into any) error {
	isBusy := func(err error) bool {
		_, busy := errors.AsType[busyError](err)
		return busy
	}
	return retry.Do(func() error { return getOnce(ctx, client, location, into) },
		retry.Context(ctx), retry.Attempts(attempts), retry.RetryIf(isBusy), retry.LastErrorOnly(true))
}

func getOnce(ctx context.Context, client *http.Client, location string, into any) error {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, location, nil)
	if err != nil {
		return err
	}
	answer, err := client.Do(request)
	if err != nil {
		return err
	}
	defer answer.Body.Close()
	if answer.StatusCode == http.StatusOK {
		return decodeJSON(answer.Body, into)
	}
	var refusal struct{ Error struct{ Message string } }
	_ = decodeJSON(answer.Body, &refusal) // The status says enough.
	err = errors.New(strings.TrimSuffix("it answered "+answer.Status+": "+refusal.Error.Message, ": "))
	switch status := answer.StatusCode; {
	case status == http.StatusUnauthorized:
		return fmt.Errorf("%w (set %s or %s)", err, tokenVariable, credentialVariable)
	case status == http.StatusTooManyRequests, status >= http.StatusInternalServerError:
		return busyError{err}
	}
	return err
}

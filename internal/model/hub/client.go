package hub

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"
	"time"

	"github.com/avast/retry-go/v4"
)

const (
	attempts = 4
	// quietLimit is how long the hub may send nothing.
	quietLimit    = 5 * time.Minute
	mostRedirects = 10
	mostJSON      = 64 << 20
)

// firstDelay doubles after each attempt.
var firstDelay = 500 * time.Millisecond

// A client talks to the hub.
type client struct {
	endpoint, token string
}

func newClient() client {
	return client{strings.TrimRight(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co"), "/"), token()}
}

// A refusal is an answer other than the content.
type refusal struct{ status int }

func (r refusal) Error() string {
	text := fmt.Sprintf("the hub answered %d %s", r.status, http.StatusText(r.status))
	if r.final() {
		text += " (check the name and the revision; for a private or gated model, set HF_TOKEN)"
	}
	return text
}

func (r refusal) final() bool {
	return r.status < http.StatusInternalServerError && r.status != http.StatusTooManyRequests && r.status != http.StatusRequestTimeout
}

func isFinal(err error) bool {
	r, refused := errors.AsType[refusal](err)
	return refused && r.final()
}

func retrying(ctx context.Context, attempt func() error) error {
	return retry.Do(attempt, retry.Context(ctx), retry.Attempts(attempts), retry.Delay(firstDelay), retry.LastErrorOnly(true),
		retry.RetryIf(func(err error) bool { return !isFinal(err) }))
}

// authorise gives the token to the hub alone, and not to the stores that it redirects to.
func (c client) authorise(r *http.Request) {
	r.Header.Del("Authorization")
	if own, err := url.Parse(c.endpoint); err == nil && c.token != "" && r.URL.Scheme == own.Scheme && r.URL.Host == own.Host {
		r.Header.Set("Authorization", "Bearer "+c.token)
	}
}

// get hands read the content at address from the byte offset on or, with the status 200, all of it.
func (c client) get(ctx context.Context, address string, offset int64, read func(*http.Response, io.Reader) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	quiet := time.AfterFunc(quietLimit, func() { cancel(fmt.Errorf("the hub sent nothing for %v", quietLimit)) })
	defer quiet.Stop()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return err
	}
	request.Header.Set("User-Agent", "gradbeam")
	if offset > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", offset))
	}
	c.authorise(request)
	following := http.Client{CheckRedirect: func(next *http.Request, before []*http.Request) error {
		if len(before) >= mostRedirects {
			return errors.New("too many redirects")
		}
		c.authorise(next)
		return nil
	}}
	response, err := following.Do(request)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		return refusal{response.StatusCode}
	}
	return read(response, io.TeeReader(response.Body, onWrite(func(int) { quiet.Reset(quietLimit) })))
}

// onWrite is a writer that only tells how much it was given.
type onWrite func(bytes int)

func (w onWrite) Write(data []byte) (int, error) {
	w(len(data))
	return len(data), nil
}

var nextPage = regexp.MustCompile(`<([^>]+)>; *rel="next"`)

func (c client) getJSON(ctx context.Context, address string, into any) (next string, err error) {
	err = retrying(ctx, func() error {
		return c.get(ctx, address, 0, func(response *http.Response, body io.Reader) error {
			if link := nextPage.FindStringSubmatch(response.Header.Get("Link")); link != nil {
				next = link[1]
			}
			return json.NewDecoder(io.LimitReader(body, mostJSON)).Decode(into)
		})
	})
	return next, err
}

func (c client) commitOf(ctx context.Context, n name) (string, error) {
	var info struct {
		Commit string `json:"sha"`
	}
	_, err := c.getJSON(ctx, c.endpoint+"/api/models/"+n.repository+"/revision/"+url.PathEscape(n.revision), &info)
	if err == nil && !commitPattern.MatchString(info.Commit) {
		err = fmt.Errorf("the hub gave %.50q for a commit", info.Commit)
	}
	return info.Commit, err
}

func (c client) list(ctx context.Context, n name, commit string) (files listing, err error) {
	files = listing{}
	for address := c.endpoint + "/api/models/" + n.repository + "/tree/" + commit + "?recursive=true"; address != ""; {
		var page []struct {
			Type, Path, OID string
			Size            int64
			LFS             struct{ OID string }
		}
		if address, err = c.getJSON(ctx, address, &page); err != nil {
			return nil, err
		}
		for _, f := range page {
			if f.Type == "file" {
				files[f.Path] = entry{Size: f.Size, GitHash: f.OID, SHA256: f.LFS.OID}
			}
		}
	}
	return files, nil
}

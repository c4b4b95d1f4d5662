package storetest

import (
	"net/http"
	"sync/atomic"
)

// faults stands before a store's server.
type faults struct {
	next                         http.Handler
	requests, failures, failEach atomic.Int64
	before                       atomic.Pointer[func(*http.Request)]
}

func (f *faults) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if before := f.before.Load(); before != nil {
		(*before)(r)
	}
	if n := f.failEach.Load(); n > 0 && f.requests.Add(1)%n == 0 {
		f.failures.Add(1)
		http.Error(w, "storetest: injected failure", http.StatusServiceUnavailable)
		return
	}
	f.next.ServeHTTP(w, r)
}

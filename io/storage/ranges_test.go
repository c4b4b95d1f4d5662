package storage

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"strings"
	"testing"
	"testing/synctest"
)

func alwaysTransient(error) bool { return true }

type countedBody struct {
	io.Reader
	open *int
}

func (b countedBody) Close() error {
	*b.open--
	return nil
}

func TestRemoteFileSurvivesBrokenConnections(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		source := rand.NewChaCha8([32]byte{2})
		random, data, open := rand.New(source), make([]byte, 2<<20), 0
		_, _ = source.Read(data)
		request := func(offset, length int64) (io.ReadCloser, error) {
			if random.IntN(4) == 0 {
				return nil, io.EOF
			}
			open++
			cut := min(length, random.Int64N(2*length))
			return countedBody{bytes.NewReader(data[offset : offset+cut]), &open}, nil
		}
		r := (&remoteFile{ctx: t.Context(), size: int64(len(data)), request: request, transient: alwaysTransient}).reader()
		for at, i := 0, 0; i < 500; i++ {
			if random.IntN(3) == 0 || at == len(data) {
				at = random.IntN(len(data))
			}
			got := make([]byte, min(random.IntN(200_000), len(data)-at))
			if n, err := r.ReadAt(got, int64(at)); err != nil || !bytes.Equal(got[:n], data[at:at+len(got)]) {
				t.Fatalf("ReadAt(%d bytes, %d) gave other bytes, error %v", len(got), at, err)
			}
			if at += len(got); open > maxIdleRanges {
				t.Fatalf("%d responses are open", open)
			}
		}
		if err := r.Close(); err != nil || open != 0 {
			t.Errorf("Close left %d responses open, error %v", open, err)
		}
	})
}

func TestDeadConnectionIsNotTheEndOfTheFile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		request := func(int64, int64) (io.ReadCloser, error) { return io.NopCloser(strings.NewReader("")), nil }
		file := &remoteFile{ctx: t.Context(), size: 10, request: request, transient: alwaysTransient}
		_, err := io.ReadAll(namedReader{file.reader(), "gs://b/x"})
		if err == nil || errors.Is(err, io.EOF) || !strings.Contains(err.Error(), "gave up after 24 attempts") {
			t.Errorf("got %v", err)
		}
	})
}

package blocks

import (
	"bytes"
	"encoding/binary"
	"net/http"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

func TestAnObjectStoreGetsTheSameBlocksInRequestsThatGrowAsTheDataDoes(t *testing.T) {
	gcs := storetest.StartGCS(t)
	var requests atomic.Int64
	gcs.Before(func(*http.Request) { requests.Add(1) })
	write(t, gcs.Root+"/few", 400, 2, 4)
	few := requests.Swap(0)
	remote := write(t, gcs.Root+"/many", 4000, 20, 40)
	if many := requests.Load(); many > 12*few {
		t.Errorf("ten times the data takes %d requests, not %d", many, few)
	}
	if local := write(t, t.TempDir(), 4000, 20, 40); !slices.Equal(remote, local) {
		t.Errorf("the store has %v, and the disk %v", remote, local)
	}
}

func TestExamplesKeepTheirTails(t *testing.T) {
	const n = 300
	featuresOf := func(i int) []byte {
		return append(binary.LittleEndian.AppendUint32(nil, uint32(i%7)), bytes.Repeat([]byte{byte(i)}, i%7)...)
	}
	s := Shuffle{Dir: t.TempDir(), Blocks: 1, FeatureBytes: 4, Tails: true}
	spiller := s.NewSpiller()
	for i := range n {
		if err := spiller.Add(t.Context(), Example{Key: mix.Hash(uint64(i)), Target: float32(i), Features: featuresOf(i)}); err != nil {
			t.Fatal(err)
		}
	}
	pieces, _ := spiller.Close(t.Context())
	set, err := s.Pack(t.Context(), pieces)
	if err != nil || set.Rows() != n {
		t.Fatalf("%v: %v", set, err)
	}
	r := NewReader(s.Dir, set, 4, 1)
	defer r.Close()
	var b Batch
	if err := r.Read(t.Context(), &b, 0, n, n); err != nil {
		t.Fatal(err)
	}
	for i, target := range b.Targets {
		if !bytes.Equal(b.Features[i], featuresOf(int(target))) {
			t.Fatalf("example %v has %v", target, b.Features[i])
		}
	}
}

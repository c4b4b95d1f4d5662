package predictor

import (
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/model"
	"github.com/gradbeam/gradbeam/io/table"
)

// costly is a scorer that is worth running on eight rows.
type costly struct{ model.Scorer }

func (costly) FLOPs() int64 { return costlyFLOPs }
func (costly) Rows() int    { return 8 }

func TestRowsThatDoNotFillARunWaitForTheNext(t *testing.T) {
	p, lines := New(costly{untrained(specOf("no", "yes"), "mlp").Scorer}), randomRows(21)
	var sizes []int
	var got []float32
	g := p.Gather(Options{}, func(b table.Batch) error {
		sizes, got = append(sizes, b.Len()), append(got, must(p.Answer(b, Options{})).Probability...)
		return nil
	})
	for three := range slices.Chunk(lines, 3) {
		if err := g.Add(textBatch("x|y", three...)); err != nil {
			t.Fatal(err)
		}
	}
	want := must(p.Answer(textBatch("x|y", lines...), Options{})).Probability
	if err := g.Flush(); err != nil || !slices.Equal(sizes, []int{8, 8, 5}) || !slices.Equal(got, want) {
		t.Errorf("batches of %v give %v, not %v, and the error %v", sizes, got, want, err)
	}
}

func TestSmallBatchesAreGatheredInOrder(t *testing.T) {
	p, lines := New(costly{untrained(specOf("no", "yes"), "mlp").Scorer}), randomRows(20)
	var sizes []int
	var got []float32
	var lost []table.Reject
	g := p.Gather(Options{}, func(b table.Batch) error {
		sizes, lost = append(sizes, b.Len()), append(lost, b.Rejects...)
		got = append(got, must(p.Answer(b, Options{})).Probability...)
		return nil
	})
	for i, line := range lines {
		b := textBatch("x|y", line)
		if i == 17 {
			b = b.WithRejects(table.Reject{Reason: "unreadable"})
		}
		if err := g.Add(b); err != nil {
			t.Fatal(err)
		}
	}
	if err := g.Flush(); err != nil || !slices.Equal(sizes, []int{8, 8, 4}) || len(lost) != 1 {
		t.Errorf("batches of %v with rejects %v, and the error %v", sizes, lost, err)
	}
	if want := must(p.Answer(textBatch("x|y", lines...), Options{})).Probability; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

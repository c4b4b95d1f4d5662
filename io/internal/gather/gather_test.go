package gather

import "testing"

func TestMoreColumnsDoNotShortenBatches(t *testing.T) {
	for _, columns := range []int{4000, 40_000} {
		if rows := RowsOfSize(8*int64(columns), columns); rows != 256 {
			t.Errorf("a batch of %d columns has %d rows", columns, rows)
		}
	}
	if rows := RowsOfSize(1<<20, 1); rows != 4 {
		t.Errorf("a batch of large cells has %d rows", rows)
	}
}

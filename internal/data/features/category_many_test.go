package features

import (
	"fmt"
	"testing"
)

func TestManyValuesThatRepeatAreCountedAgain(t *testing.T) {
	const values = usualVocabulary + 5000
	b := labelled(
		generated("reader", 2*values, func(row int) any { return fmt.Sprint("r", row/2) }),
		generated("ticket", 2*values, func(row int) any { return fmt.Sprint("t", row) }),
	)
	first, err := trySpec(Options{}, b)
	if err != nil {
		t.Fatal(err)
	}
	wantEqual(t, "undercounted", first.Undercounted, "[reader]")
	c := specOf(t, Options{Recount: first.Undercounted}, b).Columns[0]
	if len(c.Vocabulary) != values || c.Pooled {
		t.Errorf("%d of %d values are known, and pooled is %v", len(c.Vocabulary), values, c.Pooled)
	}
}

func TestValuesPastTheVocabularyAreHashed(t *testing.T) {
	spec := &Spec{Columns: []Column{{Name: "user", Type: TypeCategory, Vocabulary: []string{"a"}, Embedded: true, Buckets: 1000, Indicator: true}}}
	var indices []uint32
	for _, record := range encode(t, spec, batchOf(text("user", "a", "hello", " hello", "")), Predicting).Records {
		indices = append(indices, order.Uint32(record))
	}
	// MurmurHash3 of "hello" is 613153351.
	wantEqual(t, "indices", indices, "[1 353 353 1002]")
}

package features

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/job"
)

// sparseColumn has Spark's vectors. Each cell is its size, indices and values in JSON.
func sparseColumn(t *testing.T, cells ...string) testColumn {
	t.Helper()
	vector := arrow.StructOf(
		arrow.Field{Name: "type", Type: arrow.PrimitiveTypes.Int8},
		arrow.Field{Name: "size", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
		arrow.Field{Name: "indices", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32)},
		arrow.Field{Name: "values", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64)},
	)
	for i, cell := range cells {
		parts := strings.Split(cell, " ")
		cells[i] = fmt.Sprintf(`{"type": 0, "size": %s, "indices": %s, "values": %s}`, parts[0], parts[1], parts[2])
	}
	return typed(t, "v", vector, "["+strings.Join(cells, ",")+"]")
}

func TestASparseVectorStaysSparse(t *testing.T) {
	var cells []string
	for row := range 20 {
		cells = append(cells, fmt.Sprintf("16777216 [3,%d,%d,16777215] [5000,2,2,2]", 10+row, 1000+row))
	}
	training := labelled(sparseColumn(t, cells...))
	wantEqual(t, "without Sparse", fateOf(specOf(t, Options{}, training), "v"), "a list of more than 65536 numbers")

	spec := specOf(t, Options{Sparse: true}, training)
	// The first row has more elements than any in training.
	many := "16777216 [" + strings.Repeat("7,", 19) + "8] [" + strings.Repeat("1,", 19) + "1]"
	e := encode(t, spec, labelled(sparseColumn(t, many, "9 [1] [1]", "16777216 [3,5,6] [10000,null,4]")), Predicting)
	wantEqual(t, "usable rows", e.Rows, "[0 2]")
	inputs := spec.NewFeeder(job.Augment{}).Feed(e.Records, nil)
	wantEqual(t, "shape", inputs[1].Shape, "[2 32]")
	wantEqual(t, "the end of the first row", inputs[1].Ints[18:21], "[7 8 0]")
	wantEqual(t, "indices", inputs[1].Ints[32:35], "[3 6 0]")
	// Four elements of the usual size make a length of 1, and element 3 has a size of its own.
	wantEqual(t, "values", inputs[2].Floats[32:35], "[1 1 0]")
}

func TestShortOrFullVectorsAreDense(t *testing.T) {
	spec := specOf(t, Options{Sparse: true}, labelled(sparseColumn(t, "1000 [1] [1]", "1000 [2] [3]", "1000 [1] [2]")))
	if c := spec.Columns[0]; c.Sparse != nil || len(c.Numbers) != 1000 {
		t.Errorf("got %+v and %d numbers", c.Sparse, len(c.Numbers))
	}
}

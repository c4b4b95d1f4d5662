package pipelines

import (
	"fmt"
	"reflect"
	"slices"
	"testing"

	"github.com/gradbeam/gradbeam/internal/model/metrics"
	"github.com/gradbeam/gradbeam/internal/store/scorefolder"
	"github.com/gradbeam/gradbeam/transforms/eval"
)

// shapeOf spells a type without the names of its structs.
func shapeOf(t reflect.Type, within ...reflect.Type) (shape string) {
	if i := slices.Index(within, t); i >= 0 {
		return fmt.Sprint("the type at depth ", i)
	}
	switch t.Kind() {
	case reflect.Slice:
		return "[]" + shapeOf(t.Elem(), within...)
	case reflect.Struct:
		for f := range t.Fields() {
			shape += fmt.Sprintf("%s %s %s\n", f.Name, f.Tag, shapeOf(f.Type, append(within, t)...))
		}
		return shape
	}
	return t.String()
}

func TestResultsHaveAllThatIsStored(t *testing.T) {
	for public, stored := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[PredictResult](): reflect.TypeFor[scorefolder.Result](),
		reflect.TypeFor[eval.Report]():   reflect.TypeFor[metrics.Report](),
	} {
		if got, want := shapeOf(public), shapeOf(stored); got != want {
			t.Errorf("%v has\n%s\nand %v has\n%s", public, got, stored, want)
		}
	}
}

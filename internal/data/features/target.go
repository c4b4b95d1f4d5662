package features

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// unknownClass is the target of a label that training did not see.
const unknownClass = -1

var errLabelMissing = errors.New("the label is missing")

// labelMissing explains the words that a user may not have meant as missing.
func labelMissing(stored cellparse.Value) error {
	if stored.Kind == cellparse.Missing {
		return errLabelMissing
	}
	return fmt.Errorf("%w (%s counts as missing; data.missing changes that)", errLabelMissing, quote(stored.String()))
}

// A target is a label with its column in the batch at hand.
type target struct {
	*Label
	column  arrow.Array
	classes classIndex
	// respelled has the class of each other spelling, so that it is worked out once.
	respelled map[string]int
}

// encodeTargets writes the truths of all labels. A row is used if it has any of them.
func (e *encoder) encodeTargets(s *Spec, b table.Batch, at binding, use Use) {
	width, columns := s.Truths(), at.truths
	e.out.Targets = slices.Repeat([]float32{unknownClass}, e.rows)
	truths := e.out.Targets
	switch {
	case !s.IsPlain():
		truths = slices.Repeat([]float32{notANumber}, e.rows*width)
	case s.Label.Task == Regress:
		e.out.Values = make([]float64, e.rows)
	case s.Label.Task == Cluster:
		clear(truths)
	}
	var lacking map[int]int64 // by row
	first := 0
	for i, l := range at.labels {
		t := &e.target
		*t = target{Label: l, column: b.Record.Column(columns[i]), classes: e.classes[i]}
		if l.Task == Classify && l.Shape == nil {
			t.column = spelledOut(t.column, namesFor(b.Record.Schema().Field(columns[i]), l.Classes, l.Names))
		}
		n := l.Truths()
		for row := range e.rows {
			own := truths[row*width+first:][:n]
			err := e.readTruths(t, own, row, use)
			if err != nil && errors.Is(err, errLabelMissing) {
				if count(&lacking, row, 1); lacking[row] < int64(len(columns)) {
					continue
				}
			}
			if err != nil {
				e.reject(row, l.Name, err)
			} else if l.Task == Classify && own[0] == unknownClass {
				e.unseen = append(e.unseen, unseenLabel{row, strings.Clone(cellparse.PreciseAt(t.column, row).String())})
			}
		}
		first += n
	}
	for row := 0; !s.IsPlain() && row < e.rows; row++ {
		copy(e.records[row*e.size+e.truths:], arrow.Float32Traits.CastToBytes(truths[row*width:][:width]))
	}
}

func (e *encoder) readTruths(t *target, truths []float32, row int, use Use) error {
	switch {
	case t.Task == Multilabel:
		return e.readTags(t, truths, row)
	case t.Shape != nil:
		return e.readArray(t, truths, row)
	case t.Task == Classify:
		return e.readClass(t, truths, row, use)
	}
	return e.readValue(t, truths, row)
}

func (e *encoder) readClass(t *target, truths []float32, row int, use Use) error {
	v := cellparse.PreciseAt(t.column, row)
	label := e.text.of(v)
	class, known := t.classes.byText[label]
	if !known {
		if class, known = t.respelled[label]; !known {
			if class = t.classes.find(label); t.respelled == nil {
				t.respelled = map[string]int{}
			}
			t.respelled[strings.Clone(label)] = class
		}
	}
	switch {
	case class != unknownClass:
	case e.reader.Read(v).Kind == cellparse.Missing:
		return labelMissing(v)
	case use == Training:
		return fmt.Errorf("%s is not one of the classes (with data.task set to classify, every word is)", quote(label))
	}
	truths[0] = float32(class)
	return nil
}

// An unseenLabel is a row's label that is none of the classes.
type unseenLabel struct {
	row  int
	text string
}

// countUnseenLabels runs last, so that it counts no rejected row.
func (e *encoder) countUnseenLabels() {
	for _, label := range e.unseen {
		if e.problems[label.row] == "" {
			count(&e.out.UnseenLabels, label.text, 1)
		}
	}
}

func (e *encoder) readValue(t *target, truths []float32, row int) error {
	stored := cellparse.PreciseAt(t.column, row)
	v := e.reader.Read(stored)
	if t.Duration {
		v, _ = cellparse.AsDuration(v)
	}
	switch {
	case v.Kind == cellparse.Missing, v.IsNumber() && slices.Contains(t.Placeholders, cellparse.Narrow(v.Number)):
		return labelMissing(stored)
	case !isTarget(v):
		return fmt.Errorf("%s is not a finite number", quote(v.String()))
	}
	x := t.Spelling.number(v, e.semicolons)
	if t.Loss == job.Poisson && x < 0 {
		return fmt.Errorf("%v is negative, and the loss poisson is for counts", x)
	}
	if truths[0] = cellparse.Narrow(t.scaled(x)); e.out.Values != nil {
		e.out.Values[row] = x
	}
	return nil
}

// A weigher reads sample weights.
type weigher struct {
	column     arrow.Array // nil weighs every row as 1
	reader     *cellparse.Reader
	spelling   Spelling
	semicolons bool
}

func (w *weigher) at(row int) (float64, error) {
	if w.column == nil {
		return 1, nil
	}
	switch v := w.reader.Read(cellparse.At(w.column, row)); {
	case v.Kind == cellparse.Missing:
		return 0, errors.New("the weight is missing")
	case !v.IsNumber() || v.Number < 0 || v.Number > math.MaxFloat32:
		return 0, fmt.Errorf("the weight %s is not a finite number of 0 or more", quote(v.String()))
	default:
		return float64(cellparse.Narrow(w.spelling.number(v, w.semicolons))), nil
	}
}

func (e *encoder) encodeWeights(weight *Weight, column arrow.Array) {
	weights := weigher{column, e.reader, weight.Spelling, e.semicolons}
	e.out.Weights = make([]float32, e.rows)
	for row := range e.rows {
		w, err := weights.at(row)
		if err != nil {
			e.reject(row, weight.Name, err)
		}
		e.out.Weights[row] = cellparse.Narrow(w / weight.Mean)
	}
}

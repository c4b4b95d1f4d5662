package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

// maxTags is the most that a model tells apart. Each takes a place in every record.
const maxTags = 4096

// A listsProfile summarises the cells of a label that are lists, as tags and as arrays of numbers.
type listsProfile struct {
	Cells  int64
	Weight sketch.Sum
	Tags   sketch.Counter
	// Repeats is set if some list has a value twice, as no set does.
	Repeats bool
	// Ranges counts the lists of two numbers that rise.
	Ranges int64
	Arrays arrayProfile
}

// isListCell reports whether a label's cell is a list, or spells one. An interval such as [10, 20) is a class.
func isListCell(column arrow.Array, row int) bool {
	if !cellparse.IsScalar(column.DataType()) {
		return true
	}
	text := cellparse.At(column, row).Text
	return strings.HasPrefix(text, "[") && strings.HasSuffix(text, "]")
}

// add reports whether the cell has a label.
func (p *listsProfile) add(reader *cellparse.Reader, column arrow.Array, r row, weight float64) bool {
	var a cellparse.Array
	isArray := isListCell(column, r.index) && p.Arrays.addCell(reader, &a, column, r)
	isFraction := func(x float32) bool { return x != float32(int64(x)) }
	if !isArray || len(a.Shape) == 1 && len(a.Values) <= maxTags && !slices.ContainsFunc(a.Values, isFraction) {
		tags, present := reader.Tags(nil, column, r.index)
		if !present {
			return false
		}
		slices.Sort(tags)
		distinct := slices.Compact(tags)
		p.Repeats = p.Repeats || len(distinct) < len(tags)
		p.Tags.Limit(maxClasses)
		for _, tag := range distinct {
			if len(tag) <= maxWord {
				p.Tags.Add(r.key, tag, weight)
			}
		}
	}
	p.Cells++
	p.Ranges += int64(bit(isArray && len(a.Values) == 2 && a.Values[0] < a.Values[1]))
	p.Weight.Add(weight)
	return true
}

func (p *listsProfile) merge(q *listsProfile) {
	p.Cells, p.Ranges, p.Repeats = p.Cells+q.Cells, p.Ranges+q.Ranges, p.Repeats || q.Repeats
	p.Weight.Merge(&q.Weight)
	p.Tags.Merge(&q.Tags)
	p.Arrays.merge(&q.Arrays)
}

// followsSteps reports whether the lists have a value for each step of a row, under an output of this shape, and are no sets.
func (p *listsProfile) followsSteps(output []int) bool {
	shape, _ := p.Arrays.usualShape()
	return len(shape) == 1 && len(p.Arrays.Shapes) > 1 && (len(output) > 1 || len(output) == 1 && (p.Repeats || p.Arrays.Fractions))
}

func (d *decider) decideListLabel() error {
	p, label, asked := &d.Label.Lists, &d.spec.Label, d.options.Task
	shape, fixed := p.Arrays.usualShape()
	numbers := 2*p.Arrays.Filled > p.Cells && fixed
	label.Reason = "as asked"
	switch {
	case asked == Multilabel && (!numbers || !p.Repeats || !p.Arrays.isBinary()):
		return d.decideTags()
	case asked == "" && !numbers && !p.Arrays.Fractions:
		label.Reason = "its values are lists"
		return d.decideTags()
	case !numbers:
		return fmt.Errorf("label %q holds lists that are not numbers of one shape: use `data.task=multilabel` for tags, or give them one length", label.Name)
	}
	label.Shape = shape
	if asked == Classify || asked == Multilabel || asked == "" && p.Arrays.isBinary() {
		return d.decideClassArray()
	}
	if label.Task = Regress; asked == "" {
		label.Reason = "it has lists of numbers of one length; --task multilabel takes them for tags"
	}
	if label.Mean, label.Scale = p.Arrays.meanAndDeviation(); label.Scale == 0 {
		return fmt.Errorf("label %q is %v throughout, so there is nothing to learn: check `data.label`", label.Name, label.Mean)
	}
	return nil
}

// decideClassArray is for arrays of classes, which are numbered from 0.
func (d *decider) decideClassArray() error {
	p, label := &d.Label.Lists.Arrays, &d.spec.Label
	if p.Span.High >= maxClasses || p.Fractions && (p.Span.Low < 0 || p.Span.High > 1) {
		return fmt.Errorf("label %q has lists of numbers from %v to %v, which are not classes: use `data.task=regress`", label.Name, p.Span.Low, p.Span.High)
	}
	label.Task, label.Classes = Classify, numbered(max(int(p.Span.High)+1, 2))
	if mean, _ := p.meanAndDeviation(); p.Span.Low >= 0 && p.Span.High <= 1 {
		label.Shares = []float64{1 - mean, mean}
	}
	if d.options.Task == "" {
		label.Reason = "its lists hold only 0 and 1"
	}
	return nil
}

func numbered(classes int) (names []string) {
	for class := range classes {
		names = append(names, fmt.Sprint(class))
	}
	return names
}

func (d *decider) decideTags() error {
	p, label := &d.Label.Lists, &d.spec.Label
	words, _ := p.Tags.Words()
	tags := foldClasses(words)
	if len(tags) > maxTags {
		d.warn("label %q has %d tags or more, and the model learns the commonest %d", label.Name, len(tags), maxTags)
		slices.SortStableFunc(tags, func(a, b class) int { return cmp.Compare(b.count, a.count) })
		tags = tags[:maxTags]
	}
	if len(tags) == 0 {
		return fmt.Errorf("label %q has no tag in any row: check `data.label`", label.Name)
	}
	label.Task = Multilabel
	for _, tag := range tags {
		label.Classes, label.Shares = append(label.Classes, tag.spellings[0]), append(label.Shares, min(tag.weight/p.Weight.Float64(), 1))
	}
	return nil
}

// readTags sets a 1 for each of a cell's tags.
func (e *encoder) readTags(t *target, truths []float32, row int) error {
	tags, present := e.reader.Tags(nil, t.column, row)
	if !present {
		return errLabelMissing
	}
	clear(truths)
	for _, tag := range tags {
		if class := t.classes.find(tag); class != unknownClass {
			truths[class] = 1
		}
	}
	return nil
}

// readArray reads numbers or classes of the label's shape. A negative class, such as -100, is none.
func (e *encoder) readArray(t *target, truths []float32, row int) error {
	a := &e.array
	switch present, err := e.reader.ReadArray(a, t.column, row); {
	case err != nil:
		return err
	case !present:
		return errLabelMissing
	case t.Padded && len(a.Values) <= len(truths):
	case len(a.Values) != len(truths) || len(a.Shape) > 1 && len(t.Shape) > 1 && !sameAxes(a.Shape, t.Shape):
		return fmt.Errorf("it has shape %v, where the model takes %v", a.Shape, t.Shape)
	}
	for i, x := range a.Values {
		switch {
		case math.IsNaN(float64(x)), t.Task == Classify && x < 0:
		case math.IsInf(float64(x), 0):
			return fmt.Errorf("%v is not a finite number", x)
		case t.Task == Regress:
			truths[i] = cellparse.Narrow(t.scaled(float64(x)))
		case x > float32(len(t.Classes)-1) || t.ScoresEach() > 1 && x != float32(int(x)):
			return fmt.Errorf("%v is not one of the classes, which are 0 to %d", x, len(t.Classes)-1)
		default:
			truths[i] = x
		}
	}
	return nil
}

package export

import (
	"math"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/nn"
)

// numbers builds the part of the feature vector that is not one-hot. It scales
// all columns together, so that a wide table takes few nodes, and then puts the
// values and their flags in a record's order.
type numbers struct {
	*graph
	unscaled  bool
	sentinels []float32 // numbers that stand for a missing value
	raw       []string  // matrices with NaN for what is missing
	scalings  []features.Scaling
	flags     []string // matrices of 0 and 1
	flagCount int
	order     []place
}

// A place is a column of one of the three matrices that finish joins.
type place struct{ matrix, column int }

const (
	scaledMatrix = iota
	missingMatrix
	flagMatrix
)

func newNumbers(g *graph, spec *features.Spec) *numbers {
	n := &numbers{graph: g, unscaled: spec.Raw}
	for _, word := range spec.Missing {
		if v := cellparse.ParseNumber(strings.TrimSpace(word)); v.IsNumber() {
			n.sentinels = append(n.sentinels, cellparse.Narrow(v.Number))
		}
	}
	return n
}

func (n *numbers) add(x string, c *features.Column) {
	first := len(n.scalings)
	n.scalings = append(n.scalings, c.Numbers...)
	for i := range c.Numbers {
		n.order = append(n.order, place{scaledMatrix, first + i})
	}
	var flags string // of the placeholders
	switch c.Type {
	case features.TypeDate:
		seconds := n.column(x)
		if len(c.Placeholders) > 0 {
			days := n.cast(n.apply("Div", seconds, n.double(secondsPerDay)), nn.ONNXFloat32)
			seconds, flags = n.withoutPlaceholders(seconds, days, n.double(math.NaN()), c)
		}
		n.raw = append(n.raw, n.dateParts(seconds, c.Parts)...)
		if c.Indicator {
			n.addFlags(n.isMissing(seconds), 1)
		}
	case features.TypeVector:
		n.addVector(n.withoutSentinels(x), c)
	default:
		x = n.withoutSentinels(n.column(x))
		if len(c.Placeholders) > 0 {
			x, flags = n.withoutPlaceholders(x, x, n.float(float32(math.NaN())), c)
		}
		n.raw = append(n.raw, x)
		if c.Indicator {
			n.order = append(n.order, place{missingMatrix, first})
		}
	}
	if flags != "" {
		n.addFlags(flags, len(c.Placeholders))
	}
}

// withoutPlaceholders returns x with nan where measure is one of c's placeholders, and a flag for each.
func (n *numbers) withoutPlaceholders(x, measure, nan string, c *features.Column) (others, flags string) {
	flags = n.cast(n.apply("Equal", measure, n.floats(c.Placeholders)), nn.ONNXFloat32)
	return n.apply("Where", n.apply("Equal", n.along("ReduceMax", flags), n.float(1)), nan, x), flags
}

func (n *numbers) addVector(x string, c *features.Column) {
	n.raw = append(n.raw, x)
	if len(c.Gaps) == 0 && !c.Indicator && !c.Empty {
		return
	}
	missing := n.isMissing(x)
	absent := n.along("ReduceMin", missing)
	if len(c.Gaps) > 0 {
		var gaps []int64
		for _, i := range c.Gaps {
			gaps = append(gaps, int64(i))
		}
		n.addFlags(n.apply("Sub", n.pick(missing, gaps), absent), len(gaps))
	}
	// An absent list is missing, or empty if training saw only empty ones.
	if c.Indicator || c.Empty {
		n.addFlags(absent, 1)
	}
	if c.Indicator && c.Empty {
		n.addFlags(n.apply("Sub", absent, absent), 1)
	}
}

func (n *numbers) addFlags(matrix string, width int) {
	n.flags = append(n.flags, matrix)
	for range width {
		n.order = append(n.order, place{flagMatrix, n.flagCount})
		n.flagCount++
	}
}

func (n *numbers) isMissing(x string) string { return n.cast(n.apply("IsNaN", x), nn.ONNXFloat32) }

func (n *numbers) withoutSentinels(x string) string {
	for _, sentinel := range n.sentinels {
		x = n.apply("Where", n.apply("Equal", x, n.float(sentinel)), n.float(float32(math.NaN())), x)
	}
	return x
}

// finish returns the matrix, or nothing if no column was added.
func (n *numbers) finish() []string {
	if len(n.order) == 0 {
		return nil
	}
	matrices := n.flags
	if len(n.raw) > 0 {
		raw := n.concat(n.raw...)
		matrices = append([]string{n.scale(raw), n.isMissing(raw)}, matrices...)
	}
	columns := make([]int64, len(n.order))
	for i, p := range n.order {
		columns[i] = int64(p.matrix*len(n.scalings) + p.column)
	}
	return []string{n.pick(n.concat(matrices...), columns)}
}

// scale follows the formulas of features.Scaling.
func (n *numbers) scale(x string) string {
	if n.unscaled {
		return x
	}
	var fill, low, high, centre, unit, shift, scale []float32
	for _, s := range n.scalings {
		fill, low, high = append(fill, s.Fill), append(low, s.Low), append(high, s.High)
		centre, unit = append(centre, s.Centre), append(unit, s.Unit)
		shift, scale = append(shift, s.Shift), append(scale, s.Scale)
	}
	x = n.apply("Where", n.apply("IsNaN", x), n.floats(fill), x)
	x = n.apply("Min", n.apply("Max", x, n.floats(low)), n.floats(high))
	if slices.Max(unit) > 0 {
		units := n.floats(unit)
		linear := n.apply("Equal", units, n.float(0))
		distance := n.apply("Sub", x, n.floats(centre))
		ratio := n.apply("Div", n.apply("Abs", distance), n.apply("Where", linear, n.float(1), units))
		x = n.apply("Where", linear, x, n.apply("Mul", n.apply("Sign", distance), n.apply("Log", n.apply("Add", ratio, n.float(1)))))
	}
	return n.apply("Div", n.apply("Sub", x, n.floats(shift)), n.floats(scale))
}

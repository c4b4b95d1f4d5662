package features

import (
	"encoding/binary"
	"fmt"
	"math"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/io/table"
)

// Use says what rows are encoded for, and so which columns they need.
type Use int

// The uses.
const (
	Training   Use = iota // needs the label and the weight; a label of no class is a reject
	Evaluating            // needs the label, and reads the weight if its column is there
	Predicting            // reads neither
)

// Encoded is a batch as examples.
type Encoded struct {
	Rows    []int // the batch's usable rows, in order; the next four follow it
	Records [][]byte
	Targets []float32 // the class (-1 if training never saw it) or the scaled value of a plain Spec; nil when predicting
	Values  []float64 // a regression's labels in their own units
	Weights []float32 // divided by their mean in training; nil without a weight column

	Rejects         []table.Reject // the other rows; not those that the batch came with
	RejectedTargets []float32      // the class of each, or -1

	Unseen       map[string]int64 // by column, the cells that are not in its vocabulary
	Unparsed     map[string]int64 // by column, the cells of the wrong type, which count as missing
	UnseenLabels map[string]int64 // by label, the usable rows of no known class
	Tally        Tally            // for Spec.Drift
}

// An encoder fills the records of one batch, a column at a time.
type encoder struct {
	*layout
	rows       int
	semicolons bool
	problems   []string // by row, the first reason to reject it
	out        Encoded
	// records has every row's fixed part, and tails what follows each, if there are sparse vectors.
	records []byte
	tails   [][]byte
	held    []heldColumn
	unseen  []unseenLabel

	// These are for the column at hand.
	counts [maxBins]int64
	plain  []float32
	target target
	text   textBuffer
	array  cellparse.Array
}

// Encode turns b's rows into examples; a row that cannot be used is a reject.
// It is safe to call concurrently, and decodes images on nn.Threads goroutines.
func (s *Spec) Encode(b table.Batch, use Use) (Encoded, error) {
	if b.Len() == 0 {
		return Encoded{}, nil
	}
	schema := b.Record.Schema()
	at, err := s.bind(schema, use)
	if err != nil {
		return Encoded{}, inFile(b, err)
	}
	e := &encoder{layout: s.layout(), rows: b.Len(), semicolons: hasSemicolons(schema), problems: make([]string, b.Len())}
	e.records = make([]byte, e.rows*e.size)
	if use != Predicting {
		e.encodeTargets(s, b, at, use)
	}
	if at.weight >= 0 {
		e.encodeWeights(s.Weight, b.Record.Column(at.weight))
	}
	for i, slot := range e.slots {
		if at.features[i] < 0 {
			continue
		}
		if err := e.encodeColumn(slot, schema.Field(at.features[i]), b.Record.Column(at.features[i])); err != nil {
			return Encoded{}, err
		}
	}
	e.putHeld()
	e.countUnseenLabels()
	e.removeRejects(b)
	return e.out, nil
}

func (e *encoder) encodeColumn(s slot, field arrow.Field, column arrow.Array) (err error) {
	clear(e.counts[:])
	switch s.Type {
	case TypeCategory:
		e.encodeCategories(s.withIndices(), spelledOut(column, namesFor(field, s.Vocabulary, s.Names)))
	case TypeText:
		err = e.encodeTexts(s.withIndices(), column)
	case TypeDate:
		e.encodeDates(s, column)
	case TypeVector:
		if s.Sparse != nil {
			e.encodeSparse(s, column)
			return nil
		}
		e.encodeVectors(s, column)
	case TypeSequence:
		e.encodeSequences(s, column)
		return nil
	case TypeTensor:
		e.encodeTensors(s, column)
		return nil
	case TypeImage:
		e.encodeImages(s, newImageSource(field, column))
	default:
		e.encodeNumbers(s, column)
	}
	e.out.Tally.add(s.Name, e.counts[:s.binCount()])
	return err
}

// at returns a row's record from a column's place on.
func (e *encoder) at(row int, s slot) []byte { return e.records[row*e.size+s.offset:] }

// reject may be called concurrently for different rows.
func (e *encoder) reject(row int, column string, why error) {
	if e.problems[row] == "" {
		e.problems[row] = fmt.Sprintf("column %q: %v", column, why)
	}
}

func (e *encoder) removeRejects(b table.Batch) {
	out := &e.out
	out.Rows = make([]int, 0, e.rows)
	for row, problem := range e.problems {
		if problem == "" {
			out.Rows = append(out.Rows, row)
			continue
		}
		class := float32(unknownClass)
		if out.Targets != nil && out.Values == nil {
			class = out.Targets[row]
		}
		out.Rejects = append(out.Rejects, b.Reject(row, problem))
		out.RejectedTargets = append(out.RejectedTargets, class)
	}
	out.Records = make([][]byte, len(out.Rows))
	for i, row := range out.Rows {
		if out.Records[i] = slices.Clip(e.records[row*e.size:][:e.size]); e.tails != nil {
			out.Records[i] = append(out.Records[i], e.tails[row]...)
		}
	}
	if len(out.Rejects) > 0 {
		out.Targets, out.Values, out.Weights = keep(out.Targets, out.Rows, 1), keep(out.Values, out.Rows, 1), keep(out.Weights, out.Rows, 1)
	}
}

// keep moves the given rows, of size elements each, to the front.
func keep[T any](values []T, rows []int, size int) []T {
	if values == nil {
		return nil
	}
	for i, row := range rows {
		copy(values[i*size:], values[row*size:][:size])
	}
	return values[:len(rows)*size]
}

// count adds to a map that it makes if need be.
func count[K comparable](counts *map[K]int64, key K, n int64) {
	if n == 0 {
		return
	}
	if *counts == nil {
		*counts = map[K]int64{}
	}
	(*counts)[key] += n
}

var order = binary.LittleEndian

// putNumber returns the rest of dst, as does putFlag.
func putNumber(dst []byte, x float32) []byte {
	order.PutUint32(dst, math.Float32bits(x))
	return dst[numberBytes:]
}

func putFlag(dst []byte, set bool) []byte { return putNumber(dst, float32(bit(set))) }

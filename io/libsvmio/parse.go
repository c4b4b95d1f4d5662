package libsvmio

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strconv"
)

// maxWidth is the length of the longest vector.
const maxWidth = 1 << 24

// A parser reads one line after another into the same memory.
type parser struct {
	width, first int // both 0 for vectors of open length

	label   float64
	query   int64
	isQuery bool
	indices []int32
	values  []float64
	sorted  []int32
}

func newParser(options map[string]string) (*parser, error) {
	width, first := options[widthKey], options[firstIndexKey]
	switch {
	case width == "" && first == "":
		return &parser{}, nil
	case width == "":
		return nil, errors.New("data.first_index needs data.width, the length of the vectors")
	case first != "" && first != "0" && first != "1":
		return nil, fmt.Errorf("data.first_index is %q; it must be 0 or 1", first)
	}
	p := &parser{first: 1}
	if first == "0" {
		p.first = 0
	}
	var err error
	if p.width, err = strconv.Atoi(width); err != nil || p.width < 1 || p.width > maxWidth {
		return nil, fmt.Errorf("data.width is %q; it must be a number from 1 to %d", width, maxWidth)
	}
	return p, nil
}

// parse returns what is wrong with a line, or "".
func (p *parser) parse(line []byte) (fault string) {
	p.isQuery, p.indices, p.values = false, p.indices[:0], p.values[:0]
	line, _, _ = bytes.Cut(line, []byte{'#'})
	labelled, ascending := false, true
	for word := range bytes.FieldsSeq(line) {
		var err error
		key, value, isPair := bytes.Cut(word, []byte{':'})
		switch {
		case !labelled:
			if p.label, err = strconv.ParseFloat(string(word), 64); err != nil {
				return fmt.Sprintf("the label %.40q is not one number", word)
			}
			labelled = true
		case string(key) == "qid":
			p.query, err = strconv.ParseInt(string(value), 10, 64)
			p.isQuery = true
		default:
			index, badIndex := strconv.Atoi(string(key))
			x, badValue := strconv.ParseFloat(string(value), 64)
			if !isPair || badIndex != nil || badValue != nil || index < 0 {
				return fmt.Sprintf("%.40q is not INDEX:NUMBER", word)
			}
			if fault := p.checkIndex(index); fault != "" {
				return fault
			}
			position := int32(index - p.first)
			ascending = ascending && (len(p.indices) == 0 || position > p.indices[len(p.indices)-1])
			p.indices, p.values = append(p.indices, position), append(p.values, x)
		}
		if err != nil {
			return fmt.Sprintf("%.40q is not qid:INTEGER", word)
		}
	}
	if !ascending {
		p.sorted = append(p.sorted[:0], p.indices...)
		if slices.Sort(p.sorted); len(slices.Compact(p.sorted)) < len(p.indices) {
			return "an index occurs twice"
		}
	}
	return ""
}

func (p *parser) checkIndex(index int) (fault string) {
	switch {
	case index < p.first:
		return "it has the index 0 (set data.first_index to 0)"
	case p.width > 0 && index-p.first >= p.width:
		return fmt.Sprintf("the index %d is past data.width, %d", index, p.width)
	case index-p.first >= maxWidth:
		return fmt.Sprintf("the index %d is past the limit of %d", index, maxWidth)
	}
	return ""
}

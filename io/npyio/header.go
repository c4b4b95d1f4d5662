package npyio

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"golang.org/x/text/encoding/charmap"
)

const (
	magic          = "\x93NUMPY"
	maxHeaderBytes = 4 << 20
	maxRowBytes    = 256 << 20
)

var errHeader = errors.New("its header is damaged")

func isNPY(head []byte) bool { return bytes.HasPrefix(head, []byte(magic)) }

// A field is one column's share of a row.
type field struct {
	name   string // "" unless the array is structured
	code   string // NumPy's letter for the kind of element
	unit   string // of a time
	size   int    // of an element, in bytes
	big    bool   // big-endian
	shape  []int  // of a cell; none for a scalar
	count  int    // of elements in a cell
	offset int
}

// A header describes an array.
type header struct {
	fields   []field
	rows     int64 // -1 for an array with no axes
	rowBytes int
	fortran  bool  // and so stored in another order
	start    int64 // of the data
}

func readHeader(src source) (h header, err error) {
	lead, err := src.Bytes(0, 10)
	if err != nil {
		return h, err
	}
	if !isNPY(lead) {
		return h, errors.New("it is of another format")
	}
	version, at, n := lead[6], int64(10), int64(binary.LittleEndian.Uint16(lead[8:]))
	if version > 1 {
		more, err := src.Bytes(at, 2)
		if err != nil {
			return h, err
		}
		at, n = at+2, n|int64(binary.LittleEndian.Uint16(more))<<16
	}
	if n > maxHeaderBytes {
		return h, fmt.Errorf("its header is larger than the limit of %d MiB", maxHeaderBytes>>20)
	}
	text, err := src.Bytes(at, n)
	if err == nil && version < 3 {
		text, err = charmap.ISO8859_1.NewDecoder().Bytes(text)
	}
	if err != nil {
		return h, err
	}
	h.start = at + n
	return h, h.parse(string(text))
}

func (h *header) parse(text string) error {
	l, entries := literal{text: text}, map[string]any{}
	items, _ := l.value(0).([]any)
	for ; len(items) >= 2; items = items[2:] {
		entries[fmt.Sprint(items[0])] = items[1]
	}
	shape, ok := shapeOf(entries["shape"])
	if l.bad || !ok {
		return errHeader
	}
	if h.rows = -1; len(shape) == 0 {
		return nil
	}
	h.rows, shape = int64(shape[0]), shape[1:]
	h.fortran = entries["fortran_order"] == word("True") && len(shape) > 0
	members, structured := entries["descr"].([]any)
	if !structured {
		return h.add("", entries["descr"], shape)
	}
	if len(shape) > 0 {
		return errors.New("a structured array must have one axis")
	}
	for _, member := range members {
		parts, _ := member.([]any)
		if len(parts) == 2 {
			parts = append(parts, []any{})
		}
		if len(parts) != 3 {
			return errHeader
		}
		if shape, ok = shapeOf(parts[2]); !ok {
			return errHeader
		}
		if err := h.add(fmt.Sprint(parts[0]), parts[1], shape); err != nil {
			return err
		}
	}
	if len(h.fields) == 0 {
		return errors.New("it has no fields")
	}
	return nil
}

func shapeOf(value any) (shape []int, ok bool) {
	items, ok := value.([]any)
	for _, item := range items {
		n, err := strconv.Atoi(fmt.Sprint(item))
		ok, shape = ok && err == nil && n >= 0, append(shape, n)
	}
	return shape, ok
}

var typePattern = regexp.MustCompile(`^([<>|=])([a-zA-Z])(\d{0,8})(?:\[(\w+)\])?$`)

func (h *header) add(name string, descr any, shape []int) error {
	m := typePattern.FindStringSubmatch(fmt.Sprint(descr))
	if m == nil {
		return fmt.Errorf("its type %v is not supported", descr)
	}
	f := field{name: name, big: m[1] == ">", code: m[2], unit: m[4], shape: shape, offset: h.rowBytes}
	if f.size, _ = strconv.Atoi(m[3]); f.code == "U" {
		f.size *= 4
	}
	padding := f.code == "V" && name == ""
	switch {
	case f.code == "O":
		return errors.New("it holds pickled Python objects, which are never loaded; convert it with astype(float) or astype(str)")
	case !padding && (f.elementType() == nil || f.size == 0):
		return fmt.Errorf("its type %v is not supported", descr)
	}
	count := 1.0
	for _, n := range shape {
		count *= float64(n)
	}
	if total := float64(h.rowBytes) + count*float64(f.size); !(total <= maxRowBytes) || count > maxRowBytes || total*float64(h.rows) > math.MaxInt64/4 {
		return fmt.Errorf("a row is larger than the limit of %d MiB", maxRowBytes>>20)
	}
	if f.count = int(count); f.count == 0 {
		return errors.New("its rows are empty")
	}
	if h.rowBytes += f.count * f.size; !padding {
		h.fields = append(h.fields, f)
	}
	return nil
}

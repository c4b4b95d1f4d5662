package imported

import (
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

// ubjsonAsJSON respells Universal Binary JSON as text, so that one decoder reads both of XGBoost's formats.
func ubjsonAsJSON(data []byte) ([]byte, error) {
	u := ubjson{rest: data}
	u.value(u.marker(), 0)
	return u.text, u.err
}

// A ubjson gives zeros after its first error.
type ubjson struct {
	rest, text []byte
	err        error
}

func (u *ubjson) fail(why string) {
	u.rest, u.err = nil, cmp.Or(u.err, errors.New(why))
}

func (u *ubjson) take(n int) []byte {
	if n > len(u.rest) {
		u.fail("it is cut short")
		return make([]byte, n)
	}
	taken := u.rest[:n]
	u.rest = u.rest[n:]
	return taken
}

func (u *ubjson) marker() byte { return u.take(1)[0] }

// skip passes the next marker if it is this one.
func (u *ubjson) skip(marker byte) bool {
	found := len(u.rest) > 0 && u.rest[0] == marker
	if found {
		u.take(1)
	}
	return found
}

func (u *ubjson) integer(marker byte) int64 {
	switch marker {
	case 'i':
		return int64(int8(u.marker()))
	case 'U':
		return int64(u.marker())
	case 'I':
		return int64(int16(binary.BigEndian.Uint16(u.take(2))))
	case 'l':
		return int64(int32(binary.BigEndian.Uint32(u.take(4))))
	case 'L':
		return int64(binary.BigEndian.Uint64(u.take(8)))
	}
	u.fail(fmt.Sprintf("it has the unknown marker %q", marker))
	return 0
}

func (u *ubjson) length() int {
	n := u.integer(u.marker())
	if n < 0 || n > int64(len(u.rest)) {
		u.fail("it is cut short")
		return 0
	}
	return int(n)
}

func (u *ubjson) value(marker byte, depth int) {
	switch marker {
	case 'Z':
		u.text = append(u.text, "null"...)
	case 'T', 'F':
		u.text = strconv.AppendBool(u.text, marker == 'T')
	case 'd':
		u.float(float64(math.Float32frombits(binary.BigEndian.Uint32(u.take(4)))), 32)
	case 'D':
		u.float(math.Float64frombits(binary.BigEndian.Uint64(u.take(8))), 64)
	case 'S':
		quoted, _ := json.Marshal(string(u.take(u.length()))) // any string will do
		u.text = append(u.text, quoted...)
	case '[':
		u.container('[', ']', depth)
	case '{':
		u.container('{', '}', depth)
	default:
		u.text = strconv.AppendInt(u.text, u.integer(marker), 10)
	}
}

func (u *ubjson) float(x float64, size int) {
	if math.IsNaN(x) {
		u.text = append(u.text, "null"...)
		return
	}
	u.text = strconv.AppendFloat(u.text, min(max(x, -math.MaxFloat32), math.MaxFloat32), 'g', -1, size)
}

// container reads a list or an object, which may state the type and the count of its values.
func (u *ubjson) container(opening, closing byte, depth int) {
	const mostDepth = 32
	if depth > mostDepth {
		u.fail("it is nested too deeply")
	}
	var typed byte
	if u.skip('$') {
		typed = u.marker()
	}
	if strings.IndexByte("ZTF", typed) >= 0 {
		u.fail("it has a list of values that take no bytes")
	}
	count := -1
	if u.skip('#') {
		count = u.length()
	}
	u.text = append(u.text, opening)
	for i := 0; u.err == nil && i != count; i++ {
		if count < 0 && u.skip(closing) {
			break
		}
		if i > 0 {
			u.text = append(u.text, ',')
		}
		if opening == '{' {
			u.value('S', depth)
			u.text = append(u.text, ':')
		}
		marker := typed
		if marker == 0 {
			marker = u.marker()
		}
		u.value(marker, depth+1)
	}
	u.text = append(u.text, closing)
}

package cellparse

import (
	"regexp"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
)

// listItem matches an item of a list as JSON, Python or NumPy prints it.
var listItem = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^\s,][^,]*`)

// IsList reports whether t is a list of single values.
func IsList(t arrow.DataType) bool {
	list, ok := t.(arrow.ListLikeType)
	return ok && IsScalar(list.Elem())
}

// Tags appends the words of a list to dst. Text may spell one, as in ["a", "b"], or
// separate its words with commas, semicolons or bars. Empty text has none, and is present.
func (r *Reader) Tags(dst []string, column arrow.Array, row int) (tags []string, present bool) {
	add := func(tag string) {
		if tag = Key(strings.TrimSpace(tag)); tag != "" {
			dst = append(dst, tag)
		}
	}
	if list, ok := column.(array.ListLike); ok {
		if list.IsNull(row) {
			return dst, false
		}
		start, end := list.ValueOffsets(row)
		for i := start; i < end; i++ {
			add(PreciseAt(list.ListValues(), int(i)).String())
		}
		return dst, true
	}
	v := PreciseAt(column, row)
	switch text := v.String(); {
	case v.Kind == Missing:
	case r.Read(v).Kind == Missing:
		return dst, false
	case text[0] == '[' && text[len(text)-1] == ']':
		for _, item := range listItem.FindAllString(text[1:len(text)-1], -1) {
			add(unquoted(item))
		}
	default:
		for tag := range strings.FieldsFuncSeq(text, func(c rune) bool { return c == ',' || c == ';' || c == '|' }) {
			add(tag)
		}
	}
	return dst, true
}

func unquoted(item string) string {
	if text, err := strconv.Unquote(item); err == nil {
		return text
	}
	if len(item) > 1 && strings.ContainsAny(item[:1], `"'`) && item[len(item)-1] == item[0] {
		return strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\/`, `/`, `\\`, `\`).Replace(item[1 : len(item)-1])
	}
	return item
}

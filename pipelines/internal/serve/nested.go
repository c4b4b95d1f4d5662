package serve

import "strings"

// A field is a place inside a column of objects, as customer.score is in {"customer": {"score": 5}}.
type field struct {
	columns []int
	name    string
}

// fieldsFor gives the places that a dotted name may stand for.
func (t *rows) fieldsFor(name string) (fields []field) {
	for dot, c := range name {
		if c != '.' {
			continue
		}
		if columns := t.find(name[:dot], func(string) bool { return false }); len(columns) > 0 {
			fields = append(fields, field{columns, name[dot+1:]})
		}
	}
	return fields
}

// valueIn returns the value under the source's own name, or else in one of its fields.
func (s source) valueIn(r row) value {
	v := r.first(s.columns)
	for i := 0; v == nil && i < len(s.fields); i++ {
		v = r.first(s.fields[i].columns).field(s.fields[i].name)
	}
	return v
}

// field returns nil if an object lacks it. Each field of a null is null.
func (v value) field(name string) (found value) {
	if !v.isObject() {
		if v.isMissing() {
			return v
		}
		return nil
	}
	for key, member := range v.members() {
		switch rest, ok := strings.CutPrefix(fold(name), fold(string(key.text()))); {
		case ok && rest == "":
			return member
		case ok && rest[0] == '.' && found == nil:
			found = member.field(rest[1:])
		}
	}
	return found
}

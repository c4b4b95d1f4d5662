package avroio

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

type kind int

const (
	nullKind kind = iota
	booleanKind
	intKind
	longKind
	floatKind
	doubleKind
	bytesKind
	stringKind
	fixedKind
	enumKind
	arrayKind
	mapKind
	recordKind
	unionKind
)

var kinds = map[string]kind{
	"null": nullKind, "boolean": booleanKind, "int": intKind, "long": longKind, "float": floatKind, "double": doubleKind,
	"bytes": bytesKind, "string": stringKind, "fixed": fixedKind, "enum": enumKind, "array": arrayKind, "map": mapKind,
	"record": recordKind, "error": recordKind,
}

// A node is a type in a schema. Named types are shared, and may hold themselves.
type node struct {
	kind             kind
	logical          string
	size             int // of a fixed
	precision, scale int
	names            []string // of a record's fields, or an enum's symbols
	ids              []int    // of a record's fields, as Iceberg numbers them, or 0
	children         []*node  // a record's fields, a union's branches, or what an array or map holds
}

// namespace holds named types by their full names.
type namespace map[string]*node

func parseSchema(text []byte) (*node, error) {
	var schema any
	if err := json.Unmarshal(text, &schema); err != nil {
		return nil, err
	}
	return namespace{}.parse(schema, "")
}

func fullName(name, space string) string {
	if space == "" || strings.Contains(name, ".") {
		return name
	}
	return space + "." + name
}

func (named namespace) parse(schema any, space string) (*node, error) {
	switch schema := schema.(type) {
	case string:
		if k, ok := kinds[schema]; ok && k <= stringKind {
			return &node{kind: k}, nil
		}
		for _, name := range []string{fullName(schema, space), schema} {
			if named[name] != nil {
				return named[name], nil
			}
		}
		return nil, fmt.Errorf("it has no type %q", schema)
	case []any:
		n := &node{kind: unionKind}
		return n, named.addChildren(n, space, schema...)
	case map[string]any:
		return named.parseObject(schema, space)
	}
	return nil, errors.New("a type is missing")
}

func (named namespace) parseObject(schema map[string]any, space string) (*node, error) {
	text := func(key string) string { s, _ := schema[key].(string); return s }
	list := func(key string) []any { l, _ := schema[key].([]any); return l }
	count := func(key string) int { x, _ := schema[key].(float64); return int(min(max(x, 0), maxBlockBytes)) }
	k, ok := kinds[text("type")]
	if !ok {
		return named.parse(schema["type"], space)
	}
	n := &node{kind: k, logical: text("logicalType"), size: count("size"), precision: count("precision"), scale: count("scale")}
	if k == recordKind || k == enumKind || k == fixedKind {
		if own, ok := schema["namespace"].(string); ok {
			space = own
		}
		name := fullName(text("name"), space)
		named[name], space = n, name[:max(strings.LastIndex(name, "."), 0)]
	}
	switch k {
	case arrayKind:
		return n, named.addChildren(n, space, schema["items"])
	case mapKind:
		return n, named.addChildren(n, space, schema["values"])
	case enumKind:
		for _, symbol := range list("symbols") {
			n.names = append(n.names, fmt.Sprint(symbol))
		}
	case recordKind:
		for _, field := range list("fields") {
			field, _ := field.(map[string]any)
			id, _ := field["field-id"].(float64)
			n.names, n.ids = append(n.names, fmt.Sprint(field["name"])), append(n.ids, int(id))
			if err := named.addChildren(n, space, field["type"]); err != nil {
				return nil, err
			}
		}
	}
	return n, nil
}

func (named namespace) addChildren(n *node, space string, schemas ...any) error {
	for _, schema := range schemas {
		child, err := named.parse(schema, space)
		if err != nil {
			return err
		}
		n.children = append(n.children, child)
	}
	return nil
}

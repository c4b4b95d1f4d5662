package hiveio

import (
	"context"
	"errors"
	"fmt"

	"github.com/apache/thrift/lib/go/thrift"
)

// A message is a Thrift struct, by its fields' numbers. Four calls and a dozen
// fields do not pay for the 200,000 lines that Hive's definition generates.
type message map[int16]any

func (m message) text(id int16) string { s, _ := m[id].(string); return s }

func (m message) child(id int16) message { c, _ := m[id].(message); return c }

func (m message) settings(id int16) map[string]string { s, _ := m[id].(map[string]string); return s }

func listOf[T any](m message, id int16) (items []T) {
	all, _ := m[id].([]any)
	for _, item := range all {
		if item, ok := item.(T); ok {
			items = append(items, item)
		}
	}
	return items
}

// writeMessage takes fields of the types that requests have.
func writeMessage(ctx context.Context, p thrift.TProtocol, m message) (err error) {
	for id, value := range m {
		begin := func(t thrift.TType) error { return p.WriteFieldBegin(ctx, "", t, id) }
		switch v := value.(type) {
		case string:
			err = errors.Join(err, begin(thrift.STRING), p.WriteString(ctx, v))
		case int16:
			err = errors.Join(err, begin(thrift.I16), p.WriteI16(ctx, v))
		case message:
			err = errors.Join(err, begin(thrift.STRUCT), writeMessage(ctx, p, v))
		case []string:
			err = errors.Join(err, begin(thrift.LIST), p.WriteListBegin(ctx, thrift.STRING, len(v)))
			for _, s := range v {
				err = errors.Join(err, p.WriteString(ctx, s))
			}
		case []int32:
			err = errors.Join(err, begin(thrift.LIST), p.WriteListBegin(ctx, thrift.I32, len(v)))
			for _, n := range v {
				err = errors.Join(err, p.WriteI32(ctx, n))
			}
		default:
			panic(fmt.Sprintf("hiveio: cannot send a %T", v))
		}
	}
	return errors.Join(err, p.WriteFieldStop(ctx))
}

// readValue keeps strings, structs, lists and maps of strings, and skips the rest.
func readValue(ctx context.Context, p thrift.TProtocol, t thrift.TType, depth int) (any, error) {
	if depth > thrift.DEFAULT_RECURSION_DEPTH {
		return nil, errors.New("the answer is nested too deeply")
	}
	switch t {
	case thrift.STRING:
		return p.ReadString(ctx)
	case thrift.STRUCT:
		for m := (message{}); ; {
			_, t, id, err := p.ReadFieldBegin(ctx)
			if err != nil || t == thrift.STOP {
				return m, err
			}
			if m[id], err = readValue(ctx, p, t, depth+1); err != nil {
				return nil, err
			}
		}
	case thrift.LIST:
		var items []any
		t, n, err := p.ReadListBegin(ctx)
		for ; n > 0 && err == nil; n-- {
			var item any
			item, err = readValue(ctx, p, t, depth+1)
			items = append(items, item)
		}
		return items, err
	case thrift.MAP:
		settings := map[string]string{}
		keyType, valueType, n, err := p.ReadMapBegin(ctx)
		for ; n > 0 && err == nil; n-- {
			pair := message{}
			if pair[0], err = readValue(ctx, p, keyType, depth+1); err == nil {
				pair[1], err = readValue(ctx, p, valueType, depth+1)
			}
			settings[pair.text(0)] = pair.text(1)
		}
		return settings, err
	}
	return nil, p.Skip(ctx, t)
}

// Package wire lets plain Go values travel between DoFns.
//
// Beam's schema coder takes neither values that marshal themselves nor NaN in
// every place, so these travel as gob.
package wire

import (
	"bytes"
	"encoding/gob"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
)

func init() {
	beam.RegisterFunction(encode)
	beam.RegisterFunction(decode)
}

// Register makes T usable as an element type. Call it from init.
func Register[T any]() {
	t := reflect.TypeFor[T]()
	beam.RegisterType(t)
	beam.RegisterCoder(t, encode, decode)
}

func encode(value beam.T) ([]byte, error) {
	var out bytes.Buffer
	// Through a pointer, so that fields with pointer methods can marshal themselves.
	pointer := reflect.New(reflect.TypeOf(value))
	pointer.Elem().Set(reflect.ValueOf(value))
	err := gob.NewEncoder(&out).EncodeValue(pointer)
	return out.Bytes(), err
}

func decode(t reflect.Type, data []byte) (beam.T, error) {
	pointer := reflect.New(t)
	err := gob.NewDecoder(bytes.NewReader(data)).DecodeValue(pointer)
	return pointer.Elem().Interface(), err
}

// Collect reads all values of a Beam iterator.
func Collect[T any](next func(*T) bool) []T {
	var values []T
	for {
		var value T
		if !next(&value) {
			return values
		}
		values = append(values, value)
	}
}

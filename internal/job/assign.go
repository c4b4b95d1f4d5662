package job

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
)

// maxKeyLength stops a YAML alias that contains itself.
const maxKeyLength = 400

type keyError struct {
	line    int
	message string
}

func (e *keyError) Error() string { return e.message }

func errorAt(node *yaml.Node, format string, args ...any) error {
	return &keyError{node.Line, fmt.Sprintf(format, args...)}
}

// assign lays node over v, so that flags change only the keys that they name.
// YAML's own decoder can neither suggest a key nor name the one with a bad value.
func assign(v reflect.Value, node *yaml.Node, key string) error {
	switch {
	case len(key) > maxKeyLength:
		return errorAt(node, "%.40s... is nested too deeply", key)
	case node.Kind == yaml.AliasNode:
		return assign(v, node.Alias, key)
	case isNull(node):
		v.SetZero()
		return nil
	}
	if done, err := assignShorthand(v, node, key); done {
		return err
	}
	switch v.Kind() {
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return assign(v.Elem(), node, key)
	case reflect.Struct, reflect.Map:
		return assignKeys(v, node, key)
	case reflect.Slice:
		return assignList(v, node, key)
	default:
		return assignScalar(v, node, key)
	}
}

func isNull(node *yaml.Node) bool {
	return node.Kind == yaml.ScalarNode && node.ShortTag() == "!!null"
}

// assignShorthand handles the settings that may be written as one word.
func assignShorthand(v reflect.Value, node *yaml.Node, key string) (done bool, err error) {
	if weights, ok := v.Addr().Interface().(*ClassWeights); ok {
		if node.Kind == yaml.MappingNode {
			weights.Balanced = false
			return true, assign(reflect.ValueOf(&weights.Classes).Elem(), node, key)
		}
		*weights = ClassWeights{Balanced: node.Value == "balanced"}
		if !weights.Balanced && node.Value != "none" {
			err = errorAt(node, "%s must be balanced, none, or a weight for each class", key)
		}
		return true, err
	}
	if tune, ok := v.Addr().Interface().(*Tune); ok {
		return true, tune.assign(node)
	}
	if setting, ok := v.Addr().Interface().(*string); ok {
		return assignWords(setting, node, key), nil
	}
	if node.Kind != yaml.ScalarNode {
		return false, nil
	}
	switch target := v.Addr().Interface().(type) {
	case *Model:
		*target = target.named(node.Value)
	case *Layer:
		*target = Layer{Type: node.Value}
	case *Validation:
		*target = validationFrom(node.Value)
	default:
		return false, nil
	}
	return true, nil
}

// named reads a preset's name or a model's path. Of m it keeps only what to train.
func (m Model) named(word string) Model {
	if strings.ContainsAny(word, `/\.`) {
		return Model{From: word, Trainable: m.Trainable, Head: m.Head}
	}
	return Model{Preset: word, Trainable: m.Trainable, Head: m.Head}
}

func validationFrom(word string) Validation {
	fraction, err := strconv.ParseFloat(word, 64)
	switch {
	case word == "none" || word == "false" || err == nil && fraction == 0:
		return Validation{None: true}
	case err == nil:
		return Validation{Fraction: fraction}
	default:
		return Validation{Path: word}
	}
}

func assignKeys(v reflect.Value, node *yaml.Node, key string) error {
	if node.Kind != yaml.MappingNode {
		return mismatch(v, node, key)
	}
	seen := map[string]bool{}
	for pair := range slices.Chunk(node.Content, 2) {
		name := pair[0].Value
		child := strings.TrimPrefix(key+"."+name, ".")
		if seen[name] {
			return errorAt(pair[0], "%s is given twice", child)
		}
		seen[name] = true
		if err := assignKey(v, pair[0], pair[1], child); err != nil {
			return err
		}
	}
	return nil
}

func assignKey(v reflect.Value, name, value *yaml.Node, key string) error {
	if v.Kind() == reflect.Struct {
		field, ok := fieldByKey(v.Type(), name.Value)
		if !ok {
			return errorAt(name, "unknown key %s%s", key, keyHint(v.Type(), name.Value))
		}
		return assign(v.FieldByIndex(field.Index), value, key)
	}
	element := reflect.New(v.Type().Elem()).Elem()
	if err := assign(element, value, key); err != nil {
		return err
	}
	if v.IsNil() {
		v.Set(reflect.MakeMap(v.Type()))
	}
	v.SetMapIndex(reflect.ValueOf(name.Value), element)
	return nil
}

func assignList(v reflect.Value, node *yaml.Node, key string) error {
	items := node.Content
	switch node.Kind {
	case yaml.MappingNode:
		return mismatch(v, node, key)
	case yaml.ScalarNode:
		for item := range strings.SplitSeq(node.Value, ",") {
			if item = strings.TrimSpace(item); item != "" {
				items = append(items, &yaml.Node{Kind: yaml.ScalarNode, Value: item, Line: node.Line})
			}
		}
	}
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if v.Type().Elem().Kind() == reflect.String && isNull(item) {
			// In a list of missing-value words, null is the word.
			v.Index(i).SetString(item.Value)
		} else if err := assign(v.Index(i), item, fmt.Sprintf("%s[%d]", key, i)); err != nil {
			return err
		}
	}
	return nil
}

func assignScalar(v reflect.Value, node *yaml.Node, key string) error {
	if node.Kind != yaml.ScalarNode {
		return mismatch(v, node, key)
	}
	var err error
	switch v.Kind() {
	case reflect.String:
		v.SetString(node.Value)
	case reflect.Int, reflect.Int64:
		// Not YAML's rules, which read 010 as 8 and 2.5 as 2.
		var n int64
		n, err = strconv.ParseInt(strings.ReplaceAll(node.Value, "_", ""), 10, 64)
		v.SetInt(n)
	case reflect.Float32, reflect.Float64:
		var x float64
		x, err = strconv.ParseFloat(node.Value, v.Type().Bits())
		if math.IsNaN(x) || math.IsInf(x, 0) {
			err = strconv.ErrRange
		}
		v.SetFloat(x)
	default:
		err = node.Decode(v.Addr().Interface())
	}
	if err != nil {
		return mismatch(v, node, key)
	}
	return nil
}

func mismatch(v reflect.Value, node *yaml.Node, key string) error {
	if key == "" {
		return errorAt(node, "a job file has the sections data, model, train, predict, platform and tune")
	}
	if node.Kind == yaml.ScalarNode {
		return errorAt(node, "%s: %q is not %s", key, node.Value, describeType(v.Type()))
	}
	return errorAt(node, "%s must be %s", key, describeType(v.Type()))
}

func describeType(t reflect.Type) string {
	switch t.Kind() {
	case reflect.Pointer:
		return describeType(t.Elem())
	case reflect.Bool:
		return "true or false"
	case reflect.Int, reflect.Int64:
		return "a whole number"
	case reflect.Float32, reflect.Float64:
		return "a number"
	case reflect.Slice:
		return "a list"
	case reflect.Struct:
		return "a section with the keys " + strings.Join(keysOf(t), ", ")
	case reflect.Map:
		return "a section of names and values"
	default:
		return "text"
	}
}

func keysOf(t reflect.Type) []string {
	var keys []string
	if t.Kind() == reflect.Struct {
		for field := range t.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			keys = append(keys, key)
		}
	}
	return keys
}

func fieldByKey(t reflect.Type, key string) (reflect.StructField, bool) {
	i := slices.Index(keysOf(t), key)
	if i < 0 {
		return reflect.StructField{}, false
	}
	return t.Field(i), true
}

// keyHint points to the section that has this key, else to the nearest key of t.
func keyHint(t reflect.Type, key string) string {
	for section := range reflect.TypeFor[Job]().Fields() {
		if _, ok := fieldByKey(section.Type, key); ok {
			return fmt.Sprintf(" (did you mean %q?)", strings.ToLower(section.Name)+"."+key)
		}
	}
	if hint := suggest.Hint(key, keysOf(t)); hint != "" {
		return hint
	}
	return "; the keys here are " + strings.Join(keysOf(t), ", ")
}

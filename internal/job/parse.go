package job

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Parse reads a job file. Errors carry name and the line.
func Parse(name string, text []byte) (Job, error) {
	var j Job
	var document, extra yaml.Node
	decoder := yaml.NewDecoder(bytes.NewReader(text))
	switch err := decoder.Decode(&document); {
	case errors.Is(err, io.EOF):
		return j, nil
	case err != nil:
		return j, fmt.Errorf("%s is not valid YAML: %s", name, strings.TrimPrefix(err.Error(), "yaml: "))
	}
	if err := decoder.Decode(&extra); !errors.Is(err, io.EOF) && (err != nil || !isNull(extra.Content[0])) {
		return j, fmt.Errorf("%s holds a second document after ---; a job file holds one job", name)
	}
	err := assign(reflect.ValueOf(&j).Elem(), document.Content[0], "")
	if bad := (*keyError)(nil); errors.As(err, &bad) {
		return j, fmt.Errorf("%s line %d: %w", name, bad.line, err)
	}
	return j, err
}

// Set changes one setting, such as train.epochs. A text setting takes value as
// it is; a list may be comma-separated; anything else is read as YAML.
func (j *Job) Set(key, value string) error {
	if name, ok := strings.CutPrefix(key, "tune."); ok {
		return j.setTune(name, value)
	}
	names, target := splitKey(key)
	node := &yaml.Node{Kind: yaml.ScalarNode, Tag: "!!str", Value: value}
	if target != nil && target.Kind() != reflect.String && !isPlainText(target, value) {
		var document yaml.Node
		if err := yaml.Unmarshal([]byte(value), &document); err != nil || len(document.Content) == 0 {
			return fmt.Errorf("%s: %q is not %s", key, value, describeType(target))
		}
		node = document.Content[0]
	}
	for i := len(names) - 1; i >= 0; i-- {
		node = &yaml.Node{Kind: yaml.MappingNode, Content: []*yaml.Node{{Kind: yaml.ScalarNode, Value: names[i]}, node}}
	}
	return assign(reflect.ValueOf(j).Elem(), node, "")
}

// isPlainText reports whether value is a list or a shorthand that YAML's
// punctuation must not touch, as in a column called "# of rooms".
func isPlainText(t reflect.Type, value string) bool {
	if strings.HasPrefix(value, "[") || strings.HasPrefix(value, "{") {
		return false
	}
	return t.Kind() == reflect.Slice || t.Kind() == reflect.Struct
}

// splitKey cuts a dotted key into names and finds the type that it leads to,
// nil if it is unknown. The key of a map may itself hold dots.
func splitKey(key string) ([]string, reflect.Type) {
	var names []string
	t := reflect.TypeFor[Job]()
	for key != "" {
		if t.Kind() == reflect.Map {
			return append(names, key), t.Elem()
		}
		name, rest, _ := strings.Cut(key, ".")
		names, key = append(names, name), rest
		field, ok := fieldByKey(t, name)
		if !ok {
			if t == reflect.TypeFor[ClassWeights]() {
				return names, reflect.TypeFor[float32]()
			}
			return names, nil
		}
		t = field.Type
	}
	return names, t
}

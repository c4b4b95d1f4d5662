package job

import (
	"bytes"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// Clone gives a copy that shares no list or map with j.
func (j Job) Clone() (clone Job) {
	text, _ := json.Marshal(j) // a job holds nothing that JSON lacks
	_ = json.Unmarshal(text, &clone)
	return clone
}

// Get gives a key's value as Set takes it, or "" if the key is not set.
func (j Job) Get(key string) string {
	names, _ := splitKey(key)
	node := j.document()
	for _, name := range names {
		if node = child(node, name); node == nil {
			return ""
		}
	}
	if node.Kind == yaml.ScalarNode {
		return node.Value
	}
	var value any
	_ = node.Decode(&value) // any node suits any
	return flowText(value)
}

// YAML gives a job file that Parse reads as j, less the tune section.
func (j Job) YAML() ([]byte, error) {
	j.Tune = Tune{}
	var text bytes.Buffer
	encoder := yaml.NewEncoder(&text)
	encoder.SetIndent(2)
	err := encoder.Encode(j.document())
	return text.Bytes(), err
}

func (j Job) document() *yaml.Node { return nodeOf(reflect.ValueOf(j)) }

// nodeOf is the inverse of assign. It leaves out the keys that are zero.
func nodeOf(v reflect.Value) *yaml.Node {
	node := new(yaml.Node)
	if weights, ok := v.Interface().(ClassWeights); ok {
		if v = reflect.ValueOf(weights.Classes); weights.Balanced {
			v = reflect.ValueOf("balanced")
		}
	}
	switch v.Kind() {
	case reflect.Struct:
		node.Kind = yaml.MappingNode
		for i, key := range keysOf(v.Type()) {
			if !v.Field(i).IsZero() {
				node.Content = append(node.Content, nodeOf(reflect.ValueOf(key)), nodeOf(v.Field(i)))
			}
		}
	case reflect.Slice:
		node.Kind, node.Style = yaml.SequenceNode, yaml.FlowStyle
		for _, item := range v.Seq2() {
			node.Content = append(node.Content, nodeOf(item))
			if item.Kind() == reflect.Struct {
				node.Style, node.Content[len(node.Content)-1].Style = 0, yaml.FlowStyle
			}
		}
	default:
		_ = node.Encode(v.Interface()) // numbers, text and maps of them
	}
	return node
}

func child(node *yaml.Node, name string) *yaml.Node {
	if node.Kind == yaml.MappingNode {
		for pair := range slices.Chunk(node.Content, 2) {
			if pair[0].Value == name {
				return pair[1]
			}
		}
	}
	return nil
}

// flowText writes a decoded list or section on one line.
func flowText(value any) string {
	var node yaml.Node
	_ = node.Encode(value) // it came from YAML
	node.Style = yaml.FlowStyle
	text, _ := yaml.Marshal(&node)
	return strings.TrimSpace(string(text))
}

package cellparse

import (
	"fmt"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"
)

func oneCell(text string) arrow.Array {
	b := array.NewStringBuilder(memory.DefaultAllocator)
	b.Append(text)
	return b.NewArray()
}

func TestArraysReadAlikeAsTextAndAsLists(t *testing.T) {
	nested := arrow.ListOf(arrow.ListOf(arrow.PrimitiveTypes.Float64))
	for text, want := range map[string]string{
		"[[1, 2], [3, null]]": "{[1 2 3 NaN] [2 2]} <nil>",
		"[[1], [2], [3]]":     "{[1 2 3] [3 1]} <nil>",
		"[]":                  "{[] [0]} <nil>",
		"[[1, 2], [3]]":       ErrRagged.Error(),
	} {
		lists, _, err := array.FromJSON(memory.DefaultAllocator, nested, strings.NewReader("["+text+"]"))
		if err != nil {
			t.Fatal(err)
		}
		for _, column := range []arrow.Array{lists, oneCell(text)} {
			var a Array
			_, err := NewReader(nil).ReadArray(&a, column, 0)
			if got := fmt.Sprint(a, err); !strings.HasSuffix(got, want) {
				t.Errorf("%s as %s: got %s, want %s", text, column.DataType(), got, want)
			}
		}
	}
}

func FuzzArray(f *testing.F) {
	for _, seed := range []string{"[[1 2]\n [3 4]]", "[[[1]],[2]]", "[[1],[[2]]]", "[[],[1]]", "[[],[[]]]", "[[1],2]", "[[", "7", "[[[[[[[1]]]]]]]"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var a Array
		present, err := NewReader(nil).ReadArray(&a, oneCell(text), 0)
		size := 1
		for _, n := range a.Shape {
			size *= n
		}
		if present && err == nil && size != len(a.Values) {
			t.Errorf("%q has shape %v and %d values", text, a.Shape, len(a.Values))
		}
	})
}

func TestTagsInEachSpelling(t *testing.T) {
	for text, want := range map[string]string{
		`["red", "a, b"]`: "red/a, b",
		`['red', "it's"]`: "red/it's",
		`['red' 'sale']`:  "red/sale",
		`["caf\u00e9"]`:   "café",
		`[red, big sale]`: "red/big sale",
		`[1, 2.0]`:        "1/2",
		"red; big sale|x": "red/big sale/x",
		"[]":              "",
		"":                "",
	} {
		tags, present := NewReader([]string{"NA"}).Tags(nil, oneCell(text), 0)
		if got := strings.Join(tags, "/"); got != want || !present {
			t.Errorf("%s: got %q, %v; want %q", text, got, present, want)
		}
	}
	if _, present := NewReader([]string{"NA"}).Tags(nil, oneCell("NA"), 0); present {
		t.Error("NA is a set of tags")
	}
}

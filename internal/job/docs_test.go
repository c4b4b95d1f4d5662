package job

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// allKeys lists the keys below t: true for a setting, and false for a section.
func allKeys(t reflect.Type, prefix string, keys map[string]bool) {
	for i, name := range keysOf(t) {
		field := t.Field(i).Type
		section := field.Kind() == reflect.Struct && field != reflect.TypeFor[ClassWeights]()
		if keys[prefix+name] = !section; section {
			allKeys(field, prefix+name+".", keys)
		}
	}
}

func TestTheManualHasEveryKeyAndNoOther(t *testing.T) {
	page, err := os.ReadFile("../../docs/job-file.md")
	if err != nil {
		t.Fatal(err)
	}
	var listed []string
	for _, cell := range regexp.MustCompile("(?m)^\\| `[^|]*").FindAllString(string(page), -1) {
		listed = append(listed, strings.FieldsFunc(cell, func(r rune) bool { return strings.ContainsRune("|`, ", r) })...)
	}
	keys := map[string]bool{}
	allKeys(reflect.TypeFor[Job](), "", keys)
	for key, setting := range keys {
		if setting && !slices.Contains(listed, key) {
			t.Errorf("docs/job-file.md has no row for %s", key)
		}
	}
	for _, key := range listed {
		if _, known := keys[key]; !known {
			t.Errorf("docs/job-file.md has a row for %s, which is no key", key)
		}
	}
}

package job

import (
	"os"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"
)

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

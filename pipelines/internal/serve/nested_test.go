package serve

import "testing"

func TestADottedNameReachesIntoObjects(t *testing.T) {
	rows := must(parseRows([]byte(`[{"A":{"b":{"c":1}}}, {"a.b":{"c":2}}, {"a":{"b.c":3}}, {"a.b.c":4,"a":{"b.c":0}}, {"a":null}, {"a":{"b":5}}]`)))
	s := source{columns: rows.find("a.b.c", func(string) bool { return false }), fields: rows.fieldsFor("a.b.c")}
	for i, want := range []string{"1", "2", "3", "4", "null", ""} {
		if got := string(s.valueIn(rows.list[i])); got != want {
			t.Errorf("row %d has %q, want %q", i, got, want)
		}
	}
}

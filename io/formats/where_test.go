package formats

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/parquet"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/table"
)

func idsWhere(t *testing.T, path, condition string) string {
	t.Helper()
	return idsOf(t, table.Source{Path: path, Where: condition})
}

func idsOf(t *testing.T, src table.Source) string {
	t.Helper()
	src.Columns = []string{"id"}
	c, err := TryRead(t, src, 0)
	if err != nil {
		return err.Error()
	}
	var ids []int
	for _, row := range c.Rows {
		id, _ := strconv.Atoi(strings.Join(row, "|"))
		ids = append(ids, id)
	}
	slices.Sort(ids)
	text := strings.Trim(fmt.Sprint(ids), "[]")
	for _, r := range c.Rejects {
		text += " ! " + r.Reason
	}
	return text
}

func TestWhereOnText(t *testing.T) {
	path := File(t, "id,day,country,n,big,ok\n1,2026-02-28,de,9,9007199254740993,true\n2,2026-03-01 08:00,NA,10.0,9007199254740992,no\n3,,fr,NA,1,\n4,2026-03-02,it's,-2e1,2,TRUE\n")
	for condition, want := range map[string]string{
		"day >= '2026-03-01' and country in ('de','fr', 'NA')": "2",
		"day > 2026-03-01": "2 4", "n < 10": "1 4", "not n < 10": "2", "n = 10 or n is null": "2 3", "10 <= N": "2",
		"n not between -20 and 9": "2", "n not in (9, 10)": "4", "big = 9007199254740993": "1", "country = 'it''s'": "4",
		"country like '_e' or `country` like \"%'%\"": "1 4", "ok": "1 4", "not ok": "2", "ok = false or id = 1 and n = 0": "2",
		"not (n > 0 and id = 3)": "1 2 4", "id = 9": "",
		"id < 2 and country > 5": ` ! column "country": data.where cannot compare "de" with "5"`,
	} {
		Equal(t, condition+": "+idsWhere(t, path, condition), condition+": "+want)
	}
	for condition, words := range map[string]string{
		"contry = 'de'": `no column "contry"`, "country = de": "single quotes", "n = null": "IS NULL", "(n = 1": `")" at its end`,
		"n = 1 n": "and, or", "n = 'a": "single quotes", strings.Repeat("(", 200): "levels",
	} {
		if got := idsWhere(t, path, condition); !strings.Contains(got, words) {
			t.Errorf("%s gave %q, want %q in it", condition, got, words)
		}
	}
	Equal(t, idsWhere(t, File(t, "id;x\n1;1,5\n2;0,5\n"), "x > 1.25"), "1")
	zoned := File(t, "id,at\n1,2026-03-01T10:00:00.000+0100\n2,2026-03-01 04:00:00 -0500\n3,2026-03-01 10:00:00 +01:00\n4,2026-03-01 10:00:00\n")
	Equal(t, idsWhere(t, zoned, "at = '2026-03-01 09:00'"), "1 2 3")
}

func TestWhereReadsCellsAsFeaturesDo(t *testing.T) {
	const thousands, gaps = "id;x\n1;1.234\n2;987\n", "id,x\n1,-999.0\n2,NA\n3,gone\n4,3\n"
	for _, c := range []struct {
		data, where, decimal string
		missing              []string
		want                 string
	}{
		{thousands, "x > 1000", ",", nil, "1"},
		{thousands, "x < 2", ".", nil, "1"},
		{thousands, "x > 900", "", nil, `2 ! column "x": "1.234" may be a fraction or a number in the thousands: set data.decimal to . or ,`},
		{thousands + "3;0.5\n", "x < 2", "", nil, "1 3"},
		{thousands + "3;1.000,5\n4;3,5\n", "x > 1000", "", nil, "1 3"},
		{"id|x\n1|1.234\n" + strings.Repeat("2|7\n", 30_000) + "3|3,5\n", "x > 1000", "", nil, "1"},
		{"id|x\n1|3,5\n" + strings.Repeat("2|7\n", 30_000) + "3|1.234\n", "x > 1000", "", nil, "3"},
		{"id;x\n1;1,234\n2;5\n", "x > 1000", ".", nil, "1"},
		{"id;x\n1;1,234\n2;5\n", "x < 2", "", nil, "1"},
		{"id|x\n1|1,234\n2|1,234.5\n3|7\n", "x >= 1234", "", nil, "1 2"},
		{"id,x\n1,2026/03/01\n2,2026/02/01\n", "x >= '2026-03-01'", "", nil, "1"},
		{"id,x\n1,None\n2,#N/A\n", "x is null", "", nil, "2"},
		{gaps, "x is null", "", []string{"-999", "gone"}, "1 3"},
		{gaps, "x < 5", "", []string{"-999", "gone"}, "4"},
	} {
		got := idsOf(t, table.Source{Path: File(t, c.data), Where: c.where, Decimal: c.decimal, Missing: c.missing})
		if got != c.want {
			t.Errorf("%.60q where %s: got %.60s, want %s", c.data, c.where, got, c.want)
		}
	}
	// The bounds of a typed file count no such nulls.
	typed := table.Source{Path: File(t, content(t, "lake/plain.orc")), Where: "id is null or id > 45", Missing: []string{"2", "46"}}
	Equal(t, idsOf(t, typed), "2 46 47")
	typed.Where = "id > 45"
	Equal(t, idsOf(t, typed), "47")
}

// TestSkippingLosesNoRow holds each source, with its own bounds, to the same rows as CSV, which has none.
func TestSkippingLosesNoRow(t *testing.T) {
	root, random := sparkTables(t), rand.New(rand.NewPCG(1, 2))
	tests := []func() string{
		func() string { return fmt.Sprint("id ? ", random.IntN(90)) },
		func() string { return fmt.Sprint("x ? ", float64(random.IntN(90))/4) },
		func() string { return fmt.Sprint("price ? ", float64(random.IntN(90))*1.25-9) },
		func() string { return fmt.Sprintf("day ? '2026-03-0%d'", 1+random.IntN(3)) },
		func() string { return fmt.Sprintf("at ? '2026-03-0%d 05:00:00.000615'", 1+random.IntN(4)) },
		func() string { return fmt.Sprintf("title ? 'n%d'", random.IntN(5)) },
		func() string { return "title is null" },
	}
	test := func() string {
		return []string{"", "not "}[random.IntN(2)] + strings.Replace(tests[random.IntN(len(tests))](), "?", []string{"=", "!=", "<", "<=", ">", ">="}[random.IntN(6)], 1)
	}
	for _, name := range []string{"delta/changed", "iceberg/changed", "iceberg/mixed"} {
		path := filepath.Join(root, name)
		c, err := TryRead(t, table.Source{Path: path, Columns: []string{"id", "x", "price", "day", "at", "title"}}, 0)
		Check(t, err)
		plain := File(t, strings.NewReplacer(" / ", "\n", "|", ",").Replace(c.String())+"\n")
		for range 25 {
			condition := test() + []string{" and ", " or "}[random.IntN(2)] + test()
			Equal(t, name+" "+condition+": "+idsWhere(t, path, condition), name+" "+condition+": "+idsWhere(t, plain, condition))
		}
	}
}

// TestWhatIsRuledOutIsNotRead damages it.
func TestWhatIsRuledOutIsNotRead(t *testing.T) {
	spoil := func(path string, from, to int) {
		data, err := os.ReadFile(path)
		Check(t, err)
		copy(data[from:to], strings.Repeat("\xff", to-from))
		Check(t, os.WriteFile(path, data, 0o600))
	}
	dir := Folder(t, map[string]string{"n=9/p.csv": "id\n1\n", "n=10/p.csv": "id\n2\n", "n=90/p.csv": "\x1f\x8b\x08 broken"})
	Equal(t, idsWhere(t, dir, "n < 11 and id > 0"), "1 2")

	root := sparkTables(t)
	for _, glob := range []string{"iceberg/mixed/data/*.orc", "iceberg/changed/data/day=2026-03-01/*"} {
		files, err := filepath.Glob(filepath.Join(root, glob))
		Check(t, err)
		Check(t, os.Remove(files[0]))
	}
	Equal(t, idsWhere(t, filepath.Join(root, "iceberg/mixed"), "id between 10 and 12"), "10 12")
	Equal(t, idsWhere(t, filepath.Join(root, "iceberg/changed"), "day > '2026-03-01' and id < 5"), "2 4")

	stripes := File(t, content(t, "lake/plain.orc"))
	spoil(stripes, 3, 300)
	Equal(t, idsWhere(t, stripes, "id > 45"), "46 47")
	Equal(t, strings.Contains(idsWhere(t, stripes, "id < 45"), "stripe 1"), true)

	groups := filepath.Join(t.TempDir(), "groups.parquet")
	file, err := os.Create(groups)
	Check(t, err)
	record := Record(t, []arrow.Field{{Name: "id", Type: arrow.PrimitiveTypes.Int64}}, `[{"id":1},{"id":2},{"id":3},{"id":4}]`)
	Check(t, pqarrow.WriteTable(array.NewTableFromRecords(record.Schema(), []arrow.RecordBatch{record}), file, 2, parquet.NewWriterProperties(), pqarrow.DefaultWriterProps()))
	spoil(groups, 5, 20)
	c, err := TryRead(t, table.Source{Path: groups, Where: "id = 4"}, 0)
	Check(t, err)
	Equal(t, fmt.Sprint(c, c.Origins), "id / 4 [{0 3}]")
	Equal(t, strings.Contains(idsWhere(t, groups, "id = 2"), "cannot read"), true)
}

func TestNestedFields(t *testing.T) {
	path := File(t, `{"id":1,"customer":{"score":5,"home":{"city":"Rome"}},"v":{"type":1,"values":[1]}}`+"\n"+`{"id":2}`+"\n")
	for _, c := range []struct {
		src  table.Source
		want string
	}{
		{table.Source{Columns: []string{"Customer.Home.City", "id"}}, "id|customer.home.city / 1|Rome / 2|"},
		{table.Source{Columns: []string{"id"}, Where: "customer.score is null"}, "id / 2"},
		{table.Source{Flatten: true}, "id|customer.score|customer.home.city|v"},
		{table.Source{Flatten: true, Fields: []string{"customer.home"}}, "id|customer.score|customer.home|v"},
		{table.Source{Fields: []string{"customer.score", "absent"}}, "id|customer|v|customer.score"},
	} {
		c.src.Path = path
		got, err := TryRead(t, c.src, 0)
		Check(t, err)
		if !strings.HasPrefix(got.String()+" /", c.want+" /") {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func FuzzWhere(f *testing.F) {
	f.Add("not (id in (1, 2.5) or word like 'w%') and at between date '1960-01-01' and '1961-01-01' and pair.x is not null")
	f.Fuzz(func(t *testing.T, condition string) {
		c, err := TryRead(t, table.Source{Path: fixture("lake/plain.orc"), Where: condition}, 0)
		if err == nil && len(c.Rows)+len(c.Rejects) > 48 {
			t.Errorf("%d rows of 48", len(c.Rows)+len(c.Rejects))
		}
	})
}

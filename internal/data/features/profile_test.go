package features

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// variedTable has a column of each type, and labels for both tasks.
func variedTable(rows int) table.Batch {
	random := rand.New(rand.NewPCG(11, 12))
	return labelled(
		generated("id", rows, func(i int) any { return i }),
		generated("amount", rows, func(int) any { return fmt.Sprintf("%.2f", math.Exp(3*random.NormFloat64())) }),
		generated("count", rows, func(int) any { return []any{"NA", "-0", random.IntN(5000)}[min(random.IntN(20), 2)] }),
		generated("colour", rows, func(int) any { return []string{"red", "green", "", "7"}[min(random.IntN(9), random.IntN(4))] }),
		generated("city", rows, func(int) any { return fmt.Sprint("c", int(random.ExpFloat64()*300)) }),
		generated("when", rows, func(int) any { return time.Unix(random.Int64N(1e9), 0).UTC().Format("02/01/2006 15:04") }),
		generated("flag", rows, func(int) any { return random.IntN(3) == 0 }),
		generated("v", rows, func(int) any { return fmt.Sprintf("[%d, %.3f]", random.IntN(9), random.NormFloat64()) }),
		generated("user_id", rows, func(int) any { return random.IntN(300) }),
		generated("w", rows, func(int) any { return math.Exp(5 * random.NormFloat64()) }),
	)
}

func roundTrip(t *testing.T, p *Profile) *Profile {
	t.Helper()
	data, err := p.MarshalBinary()
	if err != nil {
		t.Fatal(err)
	}
	var q Profile
	if err := q.UnmarshalBinary(data); err != nil {
		t.Fatal(err)
	}
	return &q
}

// scatteredSpec profiles b in random pieces, which it merges in random order.
func scatteredSpec(t *testing.T, o Options, b table.Batch, seed uint64) string {
	t.Helper()
	random := rand.New(rand.NewPCG(seed, 0))
	workers := make([]Profile, 2+random.IntN(5))
	for rows := random.Perm(b.Len()); len(rows) > 0; {
		n := min(1+random.IntN(b.Len()/4), len(rows))
		if err := workers[random.IntN(len(workers))].Add(o, b.Keep(rows[:n])); err != nil {
			t.Fatal(err)
		}
		rows = rows[n:]
	}
	all := roundTrip(t, &Profile{})
	for i := range workers {
		part := roundTrip(t, &workers[i])
		if random.IntN(2) == 0 {
			all, part = part, all
		}
		all.Merge(part)
	}
	spec, err := all.Spec(o)
	if err != nil {
		t.Fatal(err)
	}
	return jsonOf(t, spec)
}

func TestSpecDoesNotDependOnOrderOrBatching(t *testing.T) {
	b := variedTable(10000) // More rows than are sampled.
	for seed, o := range []Options{{Data: job.Data{Label: "y", Weight: "w"}}, {Data: job.Data{Label: "amount"}}} {
		if got, want := scatteredSpec(t, o, b, uint64(seed)), jsonOf(t, specOf(t, o, b)); got != want {
			t.Errorf("label %s:\n got %.2000s\nwant %.2000s", o.Label, got, want)
		}
	}
}

func TestIdenticalRowsThatShareAnOrigin(t *testing.T) {
	const rows = 20000
	b := table.NewBatch(batchOf(
		cycled("n", rows, "1", "2", "3", "4", "5", "6"), cycled("c", rows, "a", "b", "c", "d", "e", "f"), cycled("y", rows, "p", "q"),
	).Record)
	spec := specOf(t, Options{}, b)
	wantEqual(t, "types", fateOf(spec, "n")+" "+fateOf(spec, "c"), "number category")
	if s := spec.Columns[0].Numbers[0]; math.Abs(float64(s.Shift)-3.5) > 0.01 {
		t.Errorf("the mean is %v, want 3.5", s.Shift)
	}
	wantEqual(t, "scattered", scatteredSpec(t, Options{Data: job.Data{Label: "y"}}, b, 1), jsonOf(t, spec))
}

func TestProfileSizeIsBounded(t *testing.T) {
	size := func(rows int) int {
		var p Profile
		if err := p.Add(Options{Data: job.Data{Label: "y"}}, labelled(generated("x", rows, func(i int) any { return 1e6 + i }))); err != nil {
			t.Fatal(err)
		}
		var merged Profile
		merged.Merge(&p)
		data, err := merged.MarshalBinary()
		if err != nil {
			t.Fatal(err)
		}
		return len(data)
	}
	if small, large := size(10000), size(80000); large > small+small/10 {
		t.Errorf("the profile grew from %d to %d bytes", small, large)
	}
}

func TestFilesWithOtherColumns(t *testing.T) {
	first := batchOf(cycled("age", 8, "1", "2"), cycled("extra", 8, "a", "b"), cycled("y", 8, "p", "q"))
	second := batchOf(cycled("Y", 8, "p", "q"), cycled(" AGE", 8, "3", "4"))
	for i := range second.Origins {
		second.Origins[i].File = 1
	}
	spec := specOf(t, Options{}, first, second)
	wantEqual(t, "the mean age", spec.Columns[0].Numbers[0].Shift, 2.5)
	wantEqual(t, "the extra column", fateOf(spec, "extra"), "absent from some files")
	wantEqual(t, "in the other order", jsonOf(t, specOf(t, Options{}, second, first)), jsonOf(t, spec))
}

func TestTextAndTypedColumnsAgree(t *testing.T) {
	types := arrow.PrimitiveTypes
	const integers, decimals = `[3,null,100,3]`, `["1.25",null,"-0.10","7.00"]`
	integerCells, decimalCells := []string{"3", "", "100", "3"}, []string{"1.25", "NA", "-0.1", "7"}
	const words = `["b",null,"a"," b"]`
	wordCells := []string{"b", "", "a", "b"}
	const instants = `["2024-02-29T23:59:58Z",null,"1969-07-20T20:17:40Z","2000-01-01T00:00:00Z"]`
	instantCells := []string{"2024-03-01T01:59:58+02:00", "", "Jul 20, 1969 8:17:40 PM", "2000-01-01"}
	const days = `["2024-02-29",null,"1969-07-20","2000-01-01"]`
	dayCells := []string{"2024/02/29", "", "20 July 1969", "2000-01-01"}
	for _, tc := range []struct {
		types []arrow.DataType
		list  string
		cells []string
	}{
		{[]arrow.DataType{
			types.Int8, types.Int16, types.Int32, types.Int64, types.Uint8, types.Uint16, types.Uint32, types.Uint64,
			arrow.FixedWidthTypes.Float16, types.Float32, types.Float64, &arrow.Decimal128Type{Precision: 9},
			&arrow.DictionaryType{IndexType: types.Int8, ValueType: types.Int64},
		}, integers, integerCells},
		{[]arrow.DataType{
			types.Float32, types.Float64, &arrow.Decimal32Type{Precision: 5, Scale: 2}, &arrow.Decimal64Type{Precision: 12, Scale: 2},
			&arrow.Decimal128Type{Precision: 38, Scale: 20}, &arrow.Decimal256Type{Precision: 50, Scale: 2},
		}, decimals, decimalCells},
		{[]arrow.DataType{arrow.FixedWidthTypes.Boolean}, `[true,null,false,false]`, []string{"TRUE", "", "False", "false"}},
		{[]arrow.DataType{
			arrow.BinaryTypes.String, arrow.BinaryTypes.LargeString, arrow.BinaryTypes.StringView,
			&arrow.DictionaryType{IndexType: types.Uint16, ValueType: arrow.BinaryTypes.String},
		}, words, wordCells},
		{[]arrow.DataType{arrow.BinaryTypes.Binary}, `["Yg==",null,"YQ==","Yg=="]`, wordCells},
		{[]arrow.DataType{
			arrow.FixedWidthTypes.Timestamp_s, arrow.FixedWidthTypes.Timestamp_ms, arrow.FixedWidthTypes.Timestamp_us, arrow.FixedWidthTypes.Timestamp_ns,
		}, instants, instantCells},
		{[]arrow.DataType{types.Date32, types.Date64}, days, dayCells},
		{[]arrow.DataType{arrow.FixedWidthTypes.Time32s, arrow.FixedWidthTypes.Time64us}, `["09:30:00",null,"23:00:01","00:00:00"]`, []string{"9:30", "", "23:00:01", "12:00 AM"}},
	} {
		for _, dataType := range tc.types {
			t.Run(dataType.String(), func(t *testing.T) {
				asText, asTyped := labelled(text("x", tc.cells...)), labelled(typed(t, "x", dataType, tc.list))
				spec := specOf(t, Options{}, asText)
				wantEqual(t, "dropped", spec.Dropped, "[]")
				wantEqual(t, "spec", jsonOf(t, specOf(t, Options{}, asTyped)), jsonOf(t, spec))
				wantEqual(t, "examples", encode(t, spec, asTyped, Training), encode(t, spec, asText, Training))
			})
		}
	}
}

func TestTypedLabelsAndCategoriesAgreeWithText(t *testing.T) {
	asText := withNoise(text("y", "0.1", "0.7", "0.1"), text("c", "1.0", "0.3", "2"))
	asTyped := withNoise(typed(t, "y", arrow.PrimitiveTypes.Float32, "[0.1,0.7,0.1]"), typed(t, "c", arrow.PrimitiveTypes.Float32, "[1,0.3,2]"))
	for _, task := range []string{Classify, Regress} {
		o := Options{Data: job.Data{Task: task, Columns: map[string]string{"c": "category"}}}
		spec := specOf(t, o, asText)
		wantEqual(t, "spec", jsonOf(t, specOf(t, o, asTyped)), jsonOf(t, spec))
		wantEqual(t, "examples", encode(t, spec, asTyped, Training), encode(t, spec, asText, Training))
	}
}

func TestEncodeIsConcurrentAndIndependentOfBatching(t *testing.T) {
	b := variedTable(300)
	spec := specOf(t, Options{}, b)
	pieces := make([][]byte, 3)
	var all sync.WaitGroup
	for i := range pieces {
		all.Go(func() {
			piece := table.Batch{Record: b.Record.NewSlice(int64(100*i), int64(100*i+100)), Origins: b.Origins[100*i:][:100]}
			e, err := spec.Encode(piece, Training)
			if err != nil {
				t.Error(err)
			}
			pieces[i] = slices.Concat(e.Records...)
		})
	}
	all.Wait()
	if !bytes.Equal(slices.Concat(pieces...), slices.Concat(encode(t, spec, b, Training).Records...)) {
		t.Error("the pieces' records differ from the whole's")
	}
}

// typedTable has numbers stored as numbers, with one as a category and one as the label.
func typedTable(rows int) (table.Batch, Options) {
	random := rand.New(rand.NewPCG(13, 14))
	column := func(name string, levels int) testColumn {
		b := array.NewFloat32Builder(memory.DefaultAllocator)
		for range rows {
			b.Append(float32(random.IntN(levels)) / 10)
		}
		return named(name, b.NewArray())
	}
	return batchOf(column("a", 1e6), column("b", 1e6), column("c", 5), column("y", 3)), Options{Data: job.Data{Task: Classify, Columns: map[string]string{"c": "category"}}}
}

func TestHotPathsDoNotAllocatePerRow(t *testing.T) {
	const rows = 2000
	asTyped, typedOptions := typedTable(rows)
	for _, tc := range []struct {
		batch   table.Batch
		options Options
	}{{variedTable(rows), Options{Data: job.Data{Weight: "w"}}}, {asTyped, typedOptions}} {
		spec := specOf(t, tc.options, tc.batch)
		if n := testing.AllocsPerRun(2, func() { encode(t, spec, tc.batch, Training) }); n > 40 {
			t.Errorf("Encode allocates %v times for %d rows", n, rows)
		}
		records, feeder := encode(t, spec, tc.batch, Training).Records, spec.NewFeeder(job.Augment{})
		if n := testing.AllocsPerRun(2, func() { feeder.Feed(records[:7], nil); feeder.Feed(records, nil) }); n > 0 {
			t.Errorf("Feed allocates %v times", n)
		}
	}
}

// plainTable is the usual CSV file: numbers, and a few categories.
func plainTable(rows int) table.Batch {
	random := rand.New(rand.NewPCG(13, 14))
	columns := []testColumn{cycled("colour", rows, "red", "green", "blue"), cycled("work", rows, "Private", "Self-emp-not-inc")}
	for i := range 6 {
		columns = append(columns, generated(fmt.Sprint("x", i), rows, func(int) any { return fmt.Sprintf("%.*f", i, 20*random.NormFloat64()) }))
	}
	return labelled(columns...)
}

func BenchmarkTables(b *testing.B) {
	const rows = 8192
	asTyped, typedOptions := typedTable(rows)
	typedOptions.Label = "y"
	for name, tc := range map[string]struct {
		batch   table.Batch
		options Options
	}{"plain": {plainTable(rows), Options{Data: job.Data{Label: "y"}}}, "text": {variedTable(rows), Options{Data: job.Data{Label: "y"}}}, "typed": {asTyped, typedOptions}} {
		perCell := func(b *testing.B) {
			b.ReportMetric(float64(b.Elapsed())/float64(b.N)/rows/float64(tc.batch.Record.NumCols()), "ns/cell")
		}
		b.Run("Encode/"+name, func(b *testing.B) {
			spec := specOf(b, tc.options, tc.batch)
			for b.Loop() {
				encode(b, spec, tc.batch, Predicting)
			}
			perCell(b)
		})
		b.Run("Profile/"+name, func(b *testing.B) {
			var p Profile
			for b.Loop() {
				for i := range tc.batch.Origins {
					tc.batch.Origins[i].Row += rows
				}
				if err := p.Add(tc.options, tc.batch); err != nil {
					b.Fatal(err)
				}
			}
			perCell(b)
		})
	}
}

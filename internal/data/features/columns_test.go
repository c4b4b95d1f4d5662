package features

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/job"
)

func TestColumnTypes(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	shuffled := random.Perm(20000)
	const id, unique = "look like ids", "differs in nearly every row"
	for _, tc := range []struct {
		name   string
		column testColumn
		want   string
	}{
		{"numbers", cycled("x", 40, "1", "2.5", "-3e2", "NA"), TypeNumber},
		{"words", cycled("x", 40, "red", "green", "?"), TypeCategory},
		{"booleans", cycled("x", 40, "TRUE", "no", "yes", "0", ""), TypeBoolean},
		{"zeros and ones", cycled("x", 40, "0", "1.0"), TypeBoolean},
		{"shares", cycled("x", 40, "0", "0.5", "1"), TypeNumber},
		{"letters for booleans", cycled("x", 40, "Y", "n"), TypeBoolean},
		{"letters for other things", cycled("x", 40, "f", "n", "y"), TypeCategory},
		{"yes, no and maybe", cycled("x", 40, "yes", "no", "maybe"), TypeCategory},
		{"dates", cycled("x", 40, "2024-01-31", "2024-02-01 10:00", "N/A"), TypeDate},
		{"lists in text", cycled("x", 40, "[1, 2]", "[3.5,null]", ""), TypeVector},
		{"tags in brackets", cycled("x", 40, "[a]", "[b]"), TypeCategory},
		{"a constant", cycled("x", 40, "7", "7.0"), "the same in every row"},
		{"a constant word", cycled("x", 40, "a"), "the same in every row"},
		{"a constant date", cycled("x", 40, "2024-01-31"), "the same in every row"},
		{"a constant or missing", cycled("x", 40, "7", ""), TypeNumber},
		{"empty", cycled("x", 40, "", "NA"), "empty in every row"},
		{"only infinities", cycled("x", 40, "inf", "-inf"), "no usable number"},
		{"row numbers", generated("x", 30, func(i int) any { return i }), id},
		{"shuffled row numbers", generated("x", 20000, func(i int) any { return shuffled[i] }), id},
		{"sparse ids", generated("x", 2000, func(int) any { return random.Int64N(1e14) }), id},
		{"ids above 2^53", generated("x", 10, func(i int) any { return 1<<60 + i }), id},
		{"ids with leading zeros", generated("x", 10, func(i int) any { return fmt.Sprintf("%06d", i*977) }), id},
		{"ids by name", generated("PassengerId", 10, func(i int) any { return i * 977 }), id},
		{"a name that ends in id", generated("paid", 10, func(i int) any { return i * 977 }), TypeNumber},
		{"repeated ids", generated("store_id", 100, func(i int) any { return i % 10 }), TypeCategory},
		{"distinct measurements", generated("x", 60, func(int) any { return 1000 + random.IntN(1e6) }), TypeNumber},
		{"amounts that seldom repeat", generated("x", 50000, func(int) any { return random.IntN(2e6) }), TypeNumber},
		{"sorted floats", generated("x", 2000, func(i int) any { return fmt.Sprintf("%d.0", i) }), TypeNumber},
		{"unique times", generated("x", 2000, func(i int) any { return time.Unix(int64(i)*5000, 0).UTC().Format(time.RFC3339) }), TypeDate},
		{"unique text", generated("x", 30, func(i int) any { return fmt.Sprint("user-", i) }), unique},
		{"much unique text", generated("x", usualVocabulary+5000, func(i int) any { return fmt.Sprint("user-", i) }), unique},
		{"a struct", typed(t, "x", arrow.StructOf(arrow.Field{Name: "a", Type: arrow.PrimitiveTypes.Int8}), `[{"a":1},{"a":2}]`), "a struct column"},
		{"lists of words", typed(t, "x", arrow.ListOf(arrow.BinaryTypes.String), `[["a"],["b"]]`), "a list column"},
		{"ragged lists", typed(t, "x", arrow.ListOf(arrow.PrimitiveTypes.Int8), `[[1],[1,2]]`), TypeSequence},
		{"nulls", typed(t, "x", arrow.Null, `[null,null]`), "empty in every row"},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := labelled(tc.column)
			spec := specOf(t, Options{}, b)
			got := fateOf(spec, tc.column.field.Name)
			if wantText(t, got, tc.want); tc.want == TypeNumber && got != tc.want {
				t.Errorf("dropped: %s", got)
			}
			decisions, warnings := spec.Describe()
			wantText(t, decisions, tc.column.field.Name)
			wantEqual(t, "warnings", warnings, "[]")
			wantEqual(t, "rejects", encode(t, spec, b, Training).Rejects, "[]")
		})
	}
}

func TestOverrides(t *testing.T) {
	partition := cycled("day", 40, "a", "b")
	partition.field.Metadata = arrow.NewMetadata([]string{"gradbeam.partition"}, []string{"true"})
	b := labelled(
		generated("Row", 40, func(i int) any { return i }),
		cycled("zip", 40, "02134", "10001", "10001.0"),
		cycled("when", 40, "20240131", "20240201"),
		cycled("a", 40, "1", "2"), cycled("b", 40, "1", "2"), partition,
	)
	wantText(t, fateOf(specOf(t, Options{}, b), "day"), "partition")

	spec := specOf(t, Options{Data: job.Data{Ignore: []string{" A "}, Columns: map[string]string{
		"row": "number", "zip": "category", "when": "date", "b": "ignore", "day": "category",
	}}}, b)
	for name, want := range map[string]string{
		"Row": TypeNumber, "zip": TypeCategory, "when": TypeDate, "day": TypeCategory, "a": "ignored as asked", "b": "ignored as asked",
	} {
		wantEqual(t, name, fateOf(spec, name), want)
	}
	wantEqual(t, "zip codes", spec.Columns[1].Vocabulary, "[02134 10001]")
	wantEqual(t, "unparsed", encode(t, spec, b, Training).Unparsed, "map[]")

	_, err := trySpec(Options{Data: job.Data{Columns: map[string]string{"day": "number"}}}, b)
	wantText(t, err, "data.columns.day is number", "holds none")
}

func TestMissingValuesAreImputedAndIndicated(t *testing.T) {
	b := labelled(text("x", "1", "2", "9", "", "NA", "N/A", "null", "NaN", "?", `\N`, " "))
	spec := specOf(t, Options{}, b)
	vectors := vectorsOf(t, spec, b)
	for row, v := range vectors {
		if missing := row >= 3; v[1] != float32(bit(missing)) || missing && v[0] != vectors[1][0] {
			t.Errorf("row %d is %v; the median is %v", row, v, vectors[1][0])
		}
	}
	wantEqual(t, "warnings", spec.Warnings, "[]")
}

func TestMissingWordsCanBeChosen(t *testing.T) {
	b := labelled(cycled("country", 12, "NA", "None", "FR"), typed(t, "t", arrow.PrimitiveTypes.Float64, "[1,2,-999,1,2,3,1,2,3,1,2,3]"))
	wantEqual(t, "by default", specOf(t, Options{}, b).Columns[0].Vocabulary, "[FR None]")
	wantEqual(t, "with no words", specOf(t, Options{Data: job.Data{Missing: []string{}}}, b).Columns[0].Vocabulary, "[FR NA None]")
	spec := specOf(t, Options{Data: job.Data{Missing: []string{"None", "-999"}}}, b)
	wantEqual(t, "with other words", spec.Columns[0].Vocabulary, "[FR NA]")
	wantEqual(t, "the sentinel's indicator", vectorsOf(t, spec, b)[2][1], 1)
}

func TestWordsInANumericColumnAreReported(t *testing.T) {
	for name, isWord := range map[string]func(int) bool{
		"few":                  func(i int) bool { return i%25 == 0 },
		"a common placeholder": func(i int) bool { return i%25 < 15 },
	} {
		var words int64
		b := labelled(generated("price", 100, func(i int) any {
			if isWord(i) {
				words++
				return "on request"
			}
			return float64(i) + 0.5
		}))
		spec := specOf(t, Options{}, b)
		wantEqual(t, name, fateOf(spec, "price"), TypeNumber)
		wantText(t, spec.Warnings, fmt.Sprint(words, " of 100"), `"on request"`, "data.columns.price")
		wantEqual(t, name, encode(t, spec, b, Training).Unparsed["price"], words)
		wantEqual(t, "indicator", vectorsOf(t, spec, b)[0][1], 1)
	}
}

func TestMixedColumnKeepsItsNumbersAndWarns(t *testing.T) {
	b := labelled(cycled("rooms", 40, "1", "2", "2.0", "many"))
	spec := specOf(t, Options{}, b)
	wantEqual(t, "vocabulary", spec.Columns[0].Vocabulary, "[1 2 many]")
	wantText(t, spec.Warnings, `"rooms" mixes 10 words`)
	wantEqual(t, "unseen", encode(t, spec, b, Training).Unseen, "map[]")
}

func TestNumberSpellings(t *testing.T) {
	for _, tc := range []struct {
		name, separator, decimal string
		cells, neighbour, plain  []string
		guessed                  bool
	}{
		{name: "English", cells: []string{"1,234.5", "1,250", "$5", "(12)"}, plain: []string{"1234.5", "1250", "5", "-12"}},
		{name: "French", cells: []string{"1 234,5", "1,250", "5 €", "12,5%"}, plain: []string{"1234.5", "1.25", "5", "0.125"}},
		{name: "German", cells: []string{"1.234,5", "1.250", "1,250", "7"}, plain: []string{"1234.5", "1250", "1.25", "7"}},
		{name: "three places", cells: []string{"1.250", "2.125", "3.000", "7"}, plain: []string{"1.25", "2.125", "3", "7"}},
		{name: "own cells win", separator: ";", cells: []string{"1,250", "1,250,000", "3", "7"}, neighbour: []string{"0,5"}, plain: []string{"1250", "1250000", "3", "7"}},
		{name: "by semicolons", separator: ";", cells: []string{"1,250", "2,125", "3", "7"}, plain: []string{"1.25", "2.125", "3", "7"}, guessed: true},
		{name: "by commas", separator: ",", cells: []string{"1,250", "2,125", "3", "7"}, plain: []string{"1250", "2125", "3", "7"}, guessed: true},
		{name: "by a neighbour", cells: []string{"1.250", "2.125", "3", "7"}, neighbour: []string{"0,5"}, plain: []string{"1250", "2125", "3", "7"}, guessed: true},
		{name: "by smaller integers", separator: ";", cells: []string{"1.250", "2.125", "300", "7"}, plain: []string{"1250", "2125", "300", "7"}, guessed: true},
		{name: "by larger integers", separator: ",", cells: []string{"1,255", "2,125", "3000", "7"}, plain: []string{"1.255", "2.125", "3000", "7"}, guessed: true},
		{name: "by a currency", cells: []string{"$1,250", "$2,125", "$3", "$7"}, plain: []string{"1250", "2125", "3", "7"}, guessed: true},
		{name: "comma as asked", decimal: ",", cells: []string{"1,250", "2.125", "3", "7"}, plain: []string{"1.25", "2125", "3", "7"}},
		{name: "point as asked", separator: ";", decimal: ".", cells: []string{"1,250", "2.125", "3", "7"}, plain: []string{"1250", "2.125", "3", "7"}},
	} {
		t.Run(tc.name, func(t *testing.T) {
			others := []testColumn{cycled("other", 4, append(tc.neighbour, "2", "3")...), text("y", "a", "b", "b", "a")}
			spelled := separatedBatch(tc.separator, text("x", tc.cells...), others[0], others[1])
			plain := batchOf(typed(t, "x", arrow.PrimitiveTypes.Float64, jsonOf(t, tc.plain)), others[0], others[1])
			spec, plainSpec := specOf(t, Options{Data: job.Data{Decimal: tc.decimal}}, spelled), specOf(t, Options{}, plain)
			wantEqual(t, "scaling", spec.Columns[0].Numbers, plainSpec.Columns[0].Numbers)
			wantEqual(t, "features", vectorsOf(t, spec, spelled), vectorsOf(t, plainSpec, plain))
			wantEqual(t, "typed data, scored by the text's model", vectorsOf(t, spec, plain), vectorsOf(t, plainSpec, plain))
			decisions, warnings := spec.Describe()
			wantEqual(t, "warnings", warnings, "[]")
			if tc.guessed {
				wantText(t, decisions, "data.decimal")
			}
		})
	}
}

func TestTwoLikelyReadingsOfANumberStopTraining(t *testing.T) {
	for separator, cell := range map[string]string{";": "1.234", "\t": "1,234"} {
		_, err := trySpec(Options{}, separatedBatch(separator, text("x", cell, "3"), text("y", "a", "b")))
		wantText(t, err, cell, "data.decimal")
	}
}

func TestModelOfPointsScoresDecimalCommas(t *testing.T) {
	points := labelled(text("density", "0.998", "1.001", "1.5"))
	spec := specOf(t, Options{}, points)
	commas := labelledAndSeparated("\t", text("density", "0,998", "1,001", "1,5"))
	wantEqual(t, "features", vectorsOf(t, spec, commas), vectorsOf(t, spec, points))
}

func TestFeaturesAreFiniteAndWellScaled(t *testing.T) {
	const rows = 20000
	random := rand.New(rand.NewPCG(7, 8))
	for _, tc := range []struct {
		name     string
		value    func(row int) any
		log      bool
		quartile float32 // the least distance between the quartiles
	}{
		{"normal", func(int) any { return 1e6 + 50*random.NormFloat64() }, false, 1},
		{"tiny", func(int) any { return 1e-30 * random.NormFloat64() }, false, 1},
		{"vast", func(int) any { return 1e38 * random.NormFloat64() }, false, 1},
		{"log-normal", func(int) any { return math.Exp(3 * random.NormFloat64()) }, true, 1},
		{"Cauchy", func(int) any { return random.NormFloat64() / random.NormFloat64() }, true, 0.5},
		{"with strays", func(i int) any { return []any{"1e300", "-inf", random.Float64()}[min(i, 2)] }, false, 1},
		{"nearly constant", func(i int) any { return 16 * bit(i == 77) }, false, 0},
		{"mostly zero", func(i int) any { return float64(bit(i%12 == 0)) * math.Exp(9+random.NormFloat64()) }, true, 0},
	} {
		t.Run(tc.name, func(t *testing.T) {
			b := labelled(generated("x", rows, tc.value))
			spec := specOf(t, Options{}, b)
			wantEqual(t, "logarithm", spec.Columns[0].Numbers[0].Unit != 0, tc.log)
			var xs []float32
			for _, v := range vectorsOf(t, spec, b) {
				xs = append(xs, v[0])
			}
			slices.Sort(xs)
			low, median, high := xs[0], xs[rows/2], xs[rows-1]
			if !(low > -3*farthest && high < 3*farthest && high-low > 2 && median > -1 && median < 1) || xs[rows*3/4]-xs[rows/4] < tc.quartile {
				t.Errorf("quartiles: %v %v %v %v %v", low, xs[rows/4], median, xs[rows*3/4], high)
			}
			for _, v := range vectorsOf(t, spec, labelled(text("x", "1e999", "-1e38"))) {
				if !(math.Abs(float64(v[0])) < 5*farthest) {
					t.Errorf("a value far outside the training data became %v", v[0])
				}
			}
		})
	}
}

func TestSmallCategoriesAreOneHot(t *testing.T) {
	spec := specOf(t, Options{Data: job.Data{Ignore: []string{"noise"}}}, labelled(cycled("c", 9, "b", " a ", "NA"), cycled("d", 9, "u", "v")))
	wantEqual(t, "inputs", spec.Inputs(), "[{features [5] 0 0 [] 0 false false float32 0 0}]")
	fresh := batchOf(text("D", "v", "", "w", "u"), text("c", "a", "b", "?", "new"))
	wantEqual(t, "features", vectorsOf(t, spec, fresh), "[[1 0 0 0 1] [0 1 0 0 0] [0 0 1 0 0] [0 0 0 1 0]]")
	wantEqual(t, "unseen", encode(t, spec, fresh, Predicting).Unseen, "map[c:1 d:1]")
}

func TestLargeCategoriesAreEmbedded(t *testing.T) {
	spec := specOf(t, Options{}, labelled(generated("city", 310, func(i int) any {
		if i >= 300 {
			return fmt.Sprint("village ", i)
		}
		return fmt.Sprintf("city %03d", i%100)
	})))
	wantEqual(t, "inputs", spec.Inputs(), "[{features [1] 0 0 [] 1 false false float32 0 0} {city.index [] 101 0 [] 0 false false float32 0 0}]")
	e := encode(t, spec, labelled(text("city", "city 000", "village 305", "city 099", "")), Predicting)
	indices := spec.NewFeeder(job.Augment{}).Feed(e.Records, nil)[1]
	wantEqual(t, "indices", fmt.Sprint(indices.Shape, indices.Ints), "[4] [1 0 100 0]")
	decisions, _ := spec.Describe()
	wantText(t, decisions, "embeddings: city (100)", "rare values pooled: city")
}

func TestDateParts(t *testing.T) {
	saturdayEvening := float64(time.Date(2024, 4, 6, 18, 0, 0, 0, time.UTC).Unix())
	got := partsOf(saturdayEvening)
	for i, want := range (dateParts{19819.75, 0.9967, -0.0806, 6, -0.9749, -0.2225, 1, -1, 0}) {
		if math.Abs(float64(got[i]-want)) > 1e-4 {
			t.Errorf("%s is %v, want %v", partNames[i], got[i], want)
		}
	}
	days := specOf(t, Options{}, labelled(text("x", "2024-04-01", "2024-04-08")))
	wantEqual(t, "the parts that vary between Mondays", days.Columns[0].Parts, "[days year_sin year_cos day_of_month]")
}

func TestDateOrder(t *testing.T) {
	iso := labelled(text("x", "2024-02-01", "2024-03-13", "2024-05-04"))
	want := vectorsOf(t, specOf(t, Options{}, iso), iso)
	dmy := labelled(text("x", "01/02/2024", "13/03/2024", "04/05/2024"))
	mdy := labelled(text("x", "2/1/24", "3/13/24", "5/4/24"))
	wantEqual(t, "day first", vectorsOf(t, specOf(t, Options{}, dmy), dmy), want)
	wantEqual(t, "month first", vectorsOf(t, specOf(t, Options{}, mdy), mdy), want)
	wantEqual(t, "ISO dates for a month-first model", vectorsOf(t, specOf(t, Options{}, mdy), iso), want)

	wantText(t, encode(t, specOf(t, Options{}, dmy), mdy, Predicting).Rejects, `"3/13/24" is not a date in the order dmy`)
	wantEqual(t, "settled rows for a model of ISO dates", encode(t, specOf(t, Options{}, iso), dmy, Predicting).Rows, "[1]")

	unsettled := text("x", "01/02/2024", "03/04/2024", "05/05/2024")
	_, err := trySpec(Options{}, labelled(unsettled))
	wantText(t, err, `column "x"`, "day first or month first", "data.date_order")
	wantEqual(t, "as asked", specOf(t, Options{Data: job.Data{DateOrder: "mdy"}}, labelled(unsettled)).Columns[0].Spelling.DateOrder, "mdy")
	neighbour := text("z", "13/01/2024", "14/01/2024", "15/01/2024")
	wantEqual(t, "by a neighbour", specOf(t, Options{}, labelled(unsettled, neighbour)).Columns[0].Spelling.DateOrder, "dmy")
	_, err = trySpec(Options{}, labelled(text("x", "13/01/2024", "01/14/2024")))
	wantText(t, err, `"13/01/2024"`, `"01/14/2024"`, "data.date_order")
}

func TestListsKeepNullEmptyAndGapsApart(t *testing.T) {
	const lists = "[[1,10],[2,20],[3,30],null,[],[2,null]]"
	b := labelled(typed(t, "v", arrow.ListOf(arrow.PrimitiveTypes.Float32), lists))
	spec := specOf(t, Options{Data: job.Data{Ignore: []string{"noise"}}}, b)
	wantEqual(t, "features", vectorsOf(t, spec, b)[1:], [][]float32{
		{0, 0, 0, 0, 0}, {1.4142135, 1.2247449, 0, 0, 0}, {0, 0, 0, 1, 0}, {0, 0, 0, 0, 1}, {0, 0, 1, 0, 0},
	})

	asText := labelled(text("v", "[1, 10]", "[2 20]", "[3.0,3e1]", "", "[]", "[2, null]"))
	wantEqual(t, "the spec of the same lists as text", jsonOf(t, specOf(t, Options{Data: job.Data{Ignore: []string{"noise"}}}, asText)), jsonOf(t, spec))
	wantEqual(t, "their features", vectorsOf(t, spec, asText), vectorsOf(t, spec, b))

	e := encode(t, spec, batchOf(text("v", "[1,2,3]", "[1,2]", "none")), Predicting)
	wantText(t, e.Rejects, "a list of 3 numbers, where the model takes 2")
	wantEqual(t, "rows and unparsed cells", fmt.Sprint(e.Rows, e.Unparsed), "[1 2] map[v:1]")
}

var spark = arrow.StructOf(
	arrow.Field{Name: "type", Type: arrow.PrimitiveTypes.Int8},
	arrow.Field{Name: "size", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
	arrow.Field{Name: "indices", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true},
	arrow.Field{Name: "values", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64), Nullable: true},
)

func TestSparkVectors(t *testing.T) {
	b := labelled(typed(t, "v", spark, `[{"type":1,"values":[1,2,3]},
		{"type":0,"size":3,"indices":[2],"values":[0.5]}, {"type":0,"size":3,"indices":[],"values":[]}]`))
	dense := labelled(typed(t, "v", arrow.FixedSizeListOf(3, arrow.PrimitiveTypes.Float64), "[[1,2,3],[0,0,0.5],[0,0,0]]"))
	spec := specOf(t, Options{}, b)
	wantEqual(t, "spec", jsonOf(t, spec), jsonOf(t, specOf(t, Options{}, dense)))
	wantEqual(t, "features", vectorsOf(t, spec, b), vectorsOf(t, spec, dense))
	wantEqual(t, "features of a slice", vectorsOf(t, spec, b.Keep([]int{1, 2})), vectorsOf(t, spec, dense)[1:])

	huge := `{"type":0,"size":2000000000,"indices":[],"values":[]}`
	bad := labelled(typed(t, "v", spark, `[{"type":0,"size":3,"indices":[3],"values":[1]},`+huge+","+huge+"]"))
	e := encode(t, spec, bad, Predicting)
	wantEqual(t, "an index out of range", e.Unparsed, "map[v:1]")
	wantText(t, e.Rejects, cellparse.ErrLongVector.Error())
	wantEqual(t, "too long to train on", fateOf(specOf(t, Options{}, bad), "v"), cellparse.ErrLongVector)
}

func TestSparseVectorsOfOpenLength(t *testing.T) {
	b := labelled(typed(t, "v", spark, `[{"type":0,"indices":[0],"values":[1]}, {"type":0,"indices":[1,2],"values":[2,3]}, {"type":0,"indices":[],"values":[]}]`))
	dense := labelled(typed(t, "v", arrow.ListOf(arrow.PrimitiveTypes.Float64), "[[1,0,0],[0,2,3],[0,0,0]]"))
	spec, closed := specOf(t, Options{}, b), specOf(t, Options{}, dense)
	wantEqual(t, "features", vectorsOf(t, spec, b), vectorsOf(t, closed, dense))
	longer := labelled(typed(t, "v", spark, `[{"type":0,"indices":[0,7],"values":[1,9]}]`))
	wantEqual(t, "an index that training never saw", vectorsOf(t, spec, longer)[0], vectorsOf(t, spec, b)[0])
	wantText(t, encode(t, closed, b, Predicting).Rejects, "set data.width")
}

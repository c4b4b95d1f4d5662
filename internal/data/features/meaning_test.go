package features

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/png"
	"slices"
	"testing"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

func (c testColumn) as(meaning table.Meaning) testColumn {
	c.field = table.Declare(c.field, meaning)
	return c
}

func integers(t *testing.T, name string, rows int, f func(row int) any) testColumn {
	var list []any
	for row := range rows {
		list = append(list, f(row))
	}
	return typed(t, name, arrow.PrimitiveTypes.Int64, jsonOf(t, list))
}

func TestDeclarationsDecideTheType(t *testing.T) {
	const rows = 200
	codes := generated("c", rows, func(row int) any { return 5 + row%50 })
	numbers := integers(t, "c", rows, func(row int) any { return 5 + row%50 })
	other := integers(t, "n", rows, func(row int) any { return row % 7 })
	for name, c := range map[string]struct {
		columns []testColumn
		want    string
	}{
		"digits in CSV":             {[]testColumn{codes, other}, TypeNumber},
		"a string of digits":        {[]testColumn{codes.as(table.DeclaredText), other}, TypeCategory},
		"a copy of a CSV file":      {[]testColumn{codes.as(table.DeclaredText)}, TypeNumber},
		"amounts stored as strings": {[]testColumn{codes.as(table.DeclaredText), other, cycled("p", rows, "1.5", "2", "NA").as(table.DeclaredText)}, TypeNumber},
		"a categorical":             {[]testColumn{numbers.as(table.DeclaredCategory)}, TypeCategory},
		"an index":                  {[]testColumn{numbers.as(table.DeclaredIndex)}, "an index"},
	} {
		t.Run(name, func(t *testing.T) { wantText(t, fateOf(specOf(t, Options{}, labelled(c.columns...)), "c"), c.want) })
	}
	wantText(t, fateOf(specOf(t, Options{}, labelled(cycled("Unnamed: 0", rows, "0", "1", "2"))), "Unnamed: 0"), "an index")
}

func TestDeclaredNAIsAWord(t *testing.T) {
	region := cycled("region", 30, "NA", "EU", "").as(table.DeclaredText)
	spec := specOf(t, Options{}, labelled(region))
	wantEqual(t, "values", spec.Columns[0].Vocabulary, "[EU NA]")
	wantEqual(t, "values with data.missing", specOf(t, Options{Data: job.Data{Missing: []string{"NA"}}}, labelled(region)).Columns[0].Vocabulary, "[EU]")
	wantEqual(t, "classes", specOf(t, Options{Data: job.Data{Label: "region"}}, labelled(region)).Label.Classes, "[EU NA]")

	scored := batchOf(text("region", "NA", ""), text("noise", "0", "0"))
	if v := vectorsOf(t, spec, scored); slices.Equal(v[0], v[1]) {
		t.Errorf("NA and an empty cell both give %v", v[0])
	}
	respelled, err := spec.WithSpellings(job.Spellings{Missing: []string{"NA"}})
	if v := vectorsOf(t, respelled, scored); err != nil || !slices.Equal(v[0], v[1]) {
		t.Errorf("with data.missing they give %v, and the error %v", v, err)
	}
}

func TestClassListsNameTheClasses(t *testing.T) {
	plain := integers(t, "y", 40, func(row int) any { return []any{0, 1, 2, nil}[row%4] })
	listed := plain
	listed.field = table.DeclareClasses(plain.field, []string{"b", "B", "a"})
	spec := specOf(t, Options{}, batchOf(noise(40), listed))
	wantEqual(t, "classes", spec.Label.Classes, "[b B a]")
	for _, labels := range []testColumn{listed, cycled("y", 40, "0", "1", "2", "-1"), cycled("y", 40, "b", "B", "a", "")} {
		e := encode(t, spec, batchOf(noise(40), labels), Evaluating)
		wantEqual(t, "targets and rejects", fmt.Sprint(e.Targets[:4], len(e.Rejects)), "[0 1 2 0] 10")
	}
	byNumber := specOf(t, Options{}, batchOf(noise(40), plain))
	wantEqual(t, "targets of a model of numbers", encode(t, byNumber, batchOf(noise(40), listed), Evaluating).Targets[:3], "[0 1 2]")
}

func TestDurationsMeanTheSameAsText(t *testing.T) {
	const rows = 50
	seconds := func(row int) int { return row * 3001 }
	stored := array.NewDurationBuilder(memory.DefaultAllocator, &arrow.DurationType{Unit: arrow.Second})
	for row := range rows {
		stored.Append(arrow.Duration(seconds(row)))
	}
	batches := []table.Batch{labelled(named("wait", stored.NewArray()))}
	for _, layout := range []string{"%d days %02d:%02d:%02d", "P%dDT%dH%dM%dS"} {
		batches = append(batches, labelled(generated("wait", rows, func(row int) any {
			s := seconds(row)
			return fmt.Sprintf(layout, s/86400, s/3600%24, s/60%60, s%60)
		})))
	}
	want := vectorsOf(t, specOf(t, Options{}, batches[0]), batches[0])
	for _, trained := range batches {
		spec, regression := specOf(t, Options{}, trained), specOf(t, Options{Data: job.Data{Label: "wait"}}, trained)
		for _, scored := range batches {
			wantEqual(t, "features", vectorsOf(t, spec, scored), want)
			wantEqual(t, "label", encode(t, regression, scored, Evaluating).Values[rows-1], seconds(rows-1))
		}
	}
	wantEqual(t, "choices", fateOf(specOf(t, Options{}, labelled(cycled("term", rows, "1 day", "3 days", "1 week", "2 weeks", "1 month"))), "term"), TypeCategory)
}

func TestStraysDoNotFlattenAColumn(t *testing.T) {
	const rows = 400
	number := func(row int) any { return float64(row) / 40 }
	date := func(row int) any { return time.Date(2022, 1, 1+row, 0, 0, 0, 0, time.UTC).Format(time.DateOnly) }
	for _, c := range []struct {
		usual  func(int) any
		every  int
		strays []string
	}{
		{number, 10, []string{"-999"}},
		{number, 2, []string{"-999", "-998", "9999"}},
		{number, rows, []string{"1e12"}},
		{date, 10, []string{"9999-12-31"}},
		{date, 2, []string{"9999-12-31 23:59:59", "1900-01-01", "0001-01-01"}},
	} {
		b := labelled(generated("x", rows, func(row int) any {
			if row%c.every == 0 {
				return c.strays[row/c.every%len(c.strays)]
			}
			return c.usual(row)
		}))
		spec := specOf(t, Options{}, b)
		v := vectorsOf(t, spec, b)
		if spread := v[rows-1][0] - v[1][0]; spread < 3 {
			t.Errorf("beside %v, the other values span %v", c.strays, spread)
		}
		if c.every < rows {
			wantEqual(t, "placeholders", len(spec.Columns[0].Placeholders), len(c.strays))
		}
	}
}

func TestAPlaceholderIsNoLabel(t *testing.T) {
	b := batchOf(noise(100), generated("y", 100, func(row int) any { return []float64{-999, 0.5 * float64(row%25)}[min(row%10, 1)] }))
	spec := specOf(t, Options{}, b)
	if rejects := len(encode(t, spec, b, Training).Rejects); rejects != 10 || spec.Label.Scale > 5 {
		t.Errorf("%d rejects, and a deviation of %v", rejects, spec.Label.Scale)
	}
	wantEqual(t, "placeholders with data.missing", specOf(t, Options{Data: job.Data{Missing: []string{}}}, b).Label.Placeholders, "[]")
	prices := batchOf(noise(30), cycled("y", 30, "4.99", "9.99", "99.99"))
	wantEqual(t, "placeholders among prices", specOf(t, Options{}, prices).Label.Placeholders, "[]")
}

func TestSpellingsGivenForScoring(t *testing.T) {
	trained := labelled(cycled("day", 30, "2024-02-03", "2024-09-10", "2024-12-31"), cycled("n", 30, "1234", "-5", "2500.5", ""))
	spec := specOf(t, Options{}, trained)
	respelled, err := spec.WithSpellings(job.Spellings{DateOrder: dayFirst, Decimal: ",", Missing: []string{"-1"}})
	if err != nil {
		t.Fatal(err)
	}
	scored := labelled(cycled("day", 30, "03/02/2024", "10/09/2024", "31/12/2024"), cycled("n", 30, "1.234", "-5", "2.500,5", "-1"))
	wantEqual(t, "features", vectorsOf(t, respelled, scored), vectorsOf(t, spec, trained))
}

func TestTheBackdropLeavesWhatIsDrawnVisible(t *testing.T) {
	for want, inks := range map[pixels.Backdrop][]color.Color{
		pixels.White: {color.Black}, pixels.Black: {color.White}, pixels.Grey: {color.Black, color.White},
	} {
		files := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
		for row := range 8 {
			m := image.NewNRGBA(image.Rect(0, 0, 2, 1))
			m.Set(0, 0, inks[row%len(inks)])
			var file bytes.Buffer
			if err := png.Encode(&file, m); err != nil {
				t.Fatal(err)
			}
			files.Append(file.Bytes())
		}
		b := batchOf(testColumn{table.ImageField("image"), files.NewArray()}, cycled("y", 8, "a", "b"))
		spec := specOf(t, Options{}, b)
		wantEqual(t, "the clear pixel", encode(t, spec, b, Training).Records[0][3], pixels.Levels[want])
		pretrained := specOf(t, Options{ImageRecipe: &pixels.Recipe{Shape: pixels.Shape{Height: 1, Width: 2, Channels: 3}}}, b)
		wantEqual(t, "the backdrop of a pretrained network", pretrained.Columns[0].Image.Backdrop, pixels.NoBackdrop)
	}
}

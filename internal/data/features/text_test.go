package features

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

// sentences makes a column of so many words a cell, from a few hundred.
func sentences(name string, rows, words int) testColumn {
	random := rand.New(rand.NewPCG(21, 22))
	return generated(name, rows, func(int) any {
		var cell strings.Builder
		for range words {
			fmt.Fprintf(&cell, "w%d ", int(random.ExpFloat64()*60))
		}
		return cell.String()
	})
}

// indicesOf returns the last input for b's rows.
func indicesOf(t *testing.T, s *Spec, b table.Batch) []int64 {
	t.Helper()
	tensors := s.NewFeeder(job.Augment{}).Feed(encode(t, s, b, Predicting).Records, nil)
	return tensors[len(tensors)-1].Ints
}

func TestWhatCountsAsText(t *testing.T) {
	chinese := generated("x", 200, func(i int) any { return fmt.Sprintf("这部电影非常好看我很喜欢%c", 0x4e00+i) })
	for name, tc := range map[string]struct {
		column testColumn
		want   string
	}{
		"sentences":           {sentences("x", 200, 12), TypeText},
		"Chinese":             {chinese, TypeText},
		"a few long answers":  {cycled("x", 200, "I agree with all of this", "I do not agree with this"), TypeCategory},
		"names beside others": {generated("x", 200, func(i int) any { return fmt.Sprintf("Smith%d, Mr. John", i) }), "set data.columns to text or category"},
	} {
		t.Run(name, func(t *testing.T) { wantText(t, fateOf(specOf(t, Options{}, labelled(tc.column)), "x"), tc.want) })
	}
	alone := specOf(t, Options{}, batchOf(sentences("x", 200, 3), cycled("y", 200, "a", "b")))
	wantEqual(t, "phrases where there is nothing else", fateOf(alone, "x"), TypeText)
	wantEqual(t, "their length", alone.Columns[0].Text.Length, 8)
}

func TestTextBecomesPaddedIDs(t *testing.T) {
	o := Options{Data: job.Data{Columns: map[string]string{"x": TypeText}, Text: job.Text{Length: 4, Vocabulary: 3}}}
	spec := specOf(t, o, labelled(text("x", "good café", "Good, GOOD cafe!", "bad! bad! good", "once")))
	wantEqual(t, "vocabulary", spec.Columns[0].Vocabulary, "[good ! bad]")
	wantEqual(t, "inputs", spec.Inputs()[1], "{x.tokens [4] 5 0 [good ! bad] 0 false false float32 0 0}")
	got := indicesOf(t, spec, labelled(text("x", "BÄD film!", "", "NA", "good good bad bad good")))
	wantEqual(t, "ids", got, "[4 1 3 0 0 0 0 0 0 0 0 0 2 2 4 4]")
}

func TestTextByAPretrainedTokenizer(t *testing.T) {
	data, err := os.ReadFile("../tokenizer/testdata/cases.json")
	if err != nil {
		t.Fatal(err)
	}
	var cases map[string]struct{ Tokenizer json.RawMessage }
	if err := json.Unmarshal(data, &cases); err != nil {
		t.Fatal(err)
	}
	spec := specOf(t, Options{Data: job.Data{Text: job.Text{Length: 7}}, Tokenizer: string(cases["uncased"].Tokenizer)}, labelled(sentences("x", 100, 2)))
	wantEqual(t, "padding", spec.Inputs()[1].Padding, 3)
	wantEqual(t, "ids", indicesOf(t, spec.WithLabel("z"), labelled(text("x", "The cats", ""))), "[1 5 7 10 2 2 3 1 2 2 3 3 3 3]")
}

func TestIntegersThatNameThingsAreEmbedded(t *testing.T) {
	// So many users that a sample of the rows has hardly any twice.
	const users = usualVocabulary + 25_000
	b := batchOf(generated("user_id", 2*users, func(i int) any { return i / 2 }), cycled("y", 2*users, "1", "2.5", "4"))
	spec := specOf(t, Options{}, b)
	wantEqual(t, "inputs", spec.Inputs(), fmt.Sprintf("[{user_id.index [] %d 0 [] 0 false false float32 0 0}]", users+1))
	got := indicesOf(t, spec, batchOf(text("user_id", "0", "9999", "9999.0", "-1")))
	wantEqual(t, "indices", got, []int{1, users, users, 0})

	for name, want := range map[string]string{
		"movieId": TypeCategory, "itemid": TypeCategory, "User": TypeCategory, "zip code": TypeCategory,
		"items": TypeNumber, "paid": TypeNumber, "user_age": TypeNumber,
	} {
		wantEqual(t, name, fateOf(specOf(t, Options{}, labelled(generated(name, 400, func(i int) any { return i % 100 }))), name), want)
	}
	rarely := generated("order_id", 400, func(i int) any { return i * 3 / 4 })
	wantText(t, fateOf(specOf(t, Options{}, labelled(rarely)), "order_id"), "look like ids")
}

func TestAPretrainedRecipeReplacesTheProfiledOne(t *testing.T) {
	recipe, _ := pixels.Preset("timm", pixels.Shape{Height: 7, Width: 7, Channels: 3})
	b, _ := idx(10, 2, 12, 20, 1)
	spec := specOf(t, Options{Data: job.Data{Label: "label"}, ImageRecipe: &recipe}, b)
	wantEqual(t, "recipe", jsonOf(t, spec.Columns[0].Image.Recipe()), jsonOf(t, recipe))
	wantEqual(t, "bytes", len(slices.Concat(encode(t, spec, b, Training).Records...)), 10*7*7*3)
}

func TestSpecLikeKeepsColumnsAndKnownClasses(t *testing.T) {
	base := specOf(t, Options{}, batchOf(cycled("x", 30, "1", "2"), cycled("y", 30, "a", "b", "c")))
	for classes, want := range map[string]string{"C A": "[a b c]", "a d e": "[a d e]"} {
		var p Profile
		o := Options{Data: job.Data{Label: "y"}}
		if err := p.Add(o, batchOf(cycled("x", 30, "100", "300"), cycled("y", 30, strings.Fields(classes)...))); err != nil {
			t.Fatal(err)
		}
		spec, err := p.SpecLike(o, base)
		if err != nil || slices.Contains(spec.Label.Shares, 0) {
			t.Fatal(err, spec)
		}
		wantEqual(t, "columns", jsonOf(t, spec.Columns), jsonOf(t, base.Columns))
		wantEqual(t, "classes", spec.Label.Classes, want)
	}
}

func TestVocabularyDoesNotDependOnOrderOrBatching(t *testing.T) {
	// More words than are counted exactly.
	random := rand.New(rand.NewPCG(23, 24))
	b := labelled(generated("x", 1500, func(int) any {
		words := make([]string, 100)
		for i := range words {
			words[i] = fmt.Sprint("w", random.IntN(300_000))
		}
		return "the " + strings.Join(words, " ")
	}))
	o := Options{Data: job.Data{Label: "y", Text: job.Text{Vocabulary: 50}}}
	spec := specOf(t, o, b)
	wantEqual(t, "the commonest word is known", slices.Contains(spec.Columns[0].Vocabulary, "the"), true)
	wantEqual(t, "spec", scatteredSpec(t, o, b, 1), jsonOf(t, spec))
}

package predictor

import (
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode"

	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/nn"
)

func tinyModel(t *testing.T, name string, s Setup) *Predictor {
	t.Helper()
	p, err := openWith(filepath.Join(tinyModels, name), s)
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func TestFilesBesideAnExportCountAsBesideACheckpoint(t *testing.T) {
	all := readReferences(tinyModels)
	for _, c := range all.Cases {
		dir := t.TempDir()
		must(0, os.CopyFS(dir, os.DirFS(filepath.Join(tinyModels, c.Model))))
		files := hub.Folder{Read: func(name string) ([]byte, error) { return os.ReadFile(filepath.Join(dir, name)) }}
		weights := must(hub.Locate(t.Context(), dir)).Path
		bare := must(files.Build(must(files.Card()), weights, must(os.ReadFile(weights)), 32, 32))
		must(0, os.Remove(weights))
		must(0, os.Mkdir(filepath.Join(dir, "onnx"), 0o755))
		write(t, filepath.Join(dir, hub.InnerONNX), must(bare.MarshalONNX(nil)))

		rows := pairsOf(all.Texts)
		if c.Images {
			rows = photosIn(tinyModels)
		}
		a := must(must(openWith(dir, c.Setup)).Answer(rows, Options{AllProbabilities: c.Rows[0].Probabilities != nil}))
		for i, want := range c.Rows {
			compareRow(t, a, i, want)
		}
	}
}

// editedModel opens a tiny model after replacing some text in its config.json.
func editedModel(t *testing.T, name string, oldNew ...string) *Predictor {
	t.Helper()
	dir := t.TempDir()
	must(0, os.CopyFS(dir, os.DirFS(filepath.Join(tinyModels, name))))
	config := filepath.Join(dir, "config.json")
	write(t, config, []byte(strings.NewReplacer(oldNew...).Replace(string(must(os.ReadFile(config))))))
	return must(openWith(dir, Setup{}))
}

func TestARegressionOfSeveralNumbersHasNoSoftmax(t *testing.T) {
	rows := textBatch("text", "Anna paid in Oslo")
	want := must(tinyModel(t, "modernbert-labels", Setup{Output: []string{"logits"}}).Answer(rows, Options{})).Outputs[0].Row(0)
	p := editedModel(t, "modernbert-labels", "multi_label_classification", "regression")
	wantError(t, p.CheckEvaluate(rows.Record.Schema(), "text"), "neither a class nor a number")
	got := must(p.Answer(rows, Options{}))
	if len(got.Outputs) != 1 || !slices.Equal(got.Outputs[0].Row(0), want) {
		t.Errorf("got %+v, want the numbers %v", got, want)
	}
}

func TestAnEntityKeepsTheHyphenInItsKind(t *testing.T) {
	rows := pairsOf(readReferences(tinyModels).Texts)
	found := slices.Concat(must(editedModel(t, "bert-tagger", `"B-`, `"B-X-`, `"I-`, `"I-X-`).Answer(rows, Options{})).Entities...)
	if len(found) == 0 || slices.ContainsFunc(found, func(e Entity) bool { return !strings.HasPrefix(e.Label, "X-") }) {
		t.Errorf("the entities are %v", found)
	}
}

func TestEachChoiceOfTheFilesCanBeOverruled(t *testing.T) {
	rows := textBatch("text", "Anna paid in Oslo")
	embed := func(s Setup) []float64 {
		return must(tinyModel(t, "bert-dense", s).Answer(rows, Options{})).Outputs[0].Row(0)
	}
	usual := embed(Setup{})
	if named := embed(Setup{Text: job.PredictText{Prompt: "anna paid: "}}); !slices.Equal(named, usual) {
		t.Errorf("the default prompt, spelled out, gives %v and not %v", named, usual)
	}
	for name, s := range map[string]Setup{
		"prompt": {Text: job.PredictText{Prompt: "none"}}, "named prompt": {Text: job.PredictText{Prompt: "document"}},
		"length": {Text: job.PredictText{Length: 8}}, "pooling": {Pooling: "max"},
	} {
		if slices.Equal(embed(s), usual) {
			t.Errorf("the %s changes nothing", name)
		}
	}
	long := embed(Setup{Normalize: new(false)})
	if norm := math.Sqrt(dot(long, long)); math.Abs(norm-1) < 0.01 || math.Abs(dot(long, usual)/norm-1) > 1e-5 {
		t.Errorf("without normalising, %v becomes %v", usual, long)
	}
	if got := embed(Setup{Dense: new(false)}); len(got) != 8 {
		t.Errorf("without the dense layer the embedding is %v", got)
	}
}

func TestSettingsThatWouldMisleadAreRefused(t *testing.T) {
	schema := textBatch("text|other").Record.Schema()
	for _, c := range []struct {
		model string
		setup Setup
		want  string
	}{
		{"bert-reranker", Setup{}, "scores a pair of texts"},
		{"roberta-nli", Setup{}, "`predict.candidates`"},
		{"distilbert-classifier", Setup{Candidates: []string{"a", "b"}}, "needs an entailment model"},
		{"distilbert-classifier", Setup{Pooling: "cls"}, "for the embedding of an encoder"},
		{"bert-tagger", Setup{Text: job.PredictText{Column: "text,other"}}, "one column"},
		{"bert-dense", Setup{Pooling: "average"}, `no pooling "average"`},
		{"bert-dense", Setup{Text: job.PredictText{Prompt: "querry"}}, `no prompt called "querry"`},
		{"xlm-roberta", Setup{Text: job.PredictText{Length: 41}}, "positions for only 40"},
		{"bert-dense", Setup{Text: job.PredictText{Chunk: 25}}, "only 24 tokens"},
	} {
		p, err := openWith(filepath.Join(tinyModels, c.model), c.setup)
		if err == nil {
			err = p.CheckPredict(schema, Options{})
		}
		wantError(t, err, c.want)
	}
}

func TestWindowsOverlapAndCoverTheText(t *testing.T) {
	const size = 16
	for _, model := range []string{"bert-dense", "modernbert", "xlm-roberta"} {
		p := tinyModel(t, model, Setup{Text: job.PredictText{Chunk: size}})
		for _, text := range append(readReferences(tinyModels).Texts, strings.Repeat("é", 70)) {
			windows, characters := p.foreign.windowsOf(text, size), []rune(text)
			if windows[0].start != 0 || windows[len(windows)-1].end != int64(len(characters)) {
				t.Errorf("%s: %v do not cover %q", model, windows, text)
			}
			for i, w := range windows {
				_, cut := p.foreign.tokenizer.Encode(tokenizer.Options{Limit: size}, p.foreign.prompt+w.text)
				if cut || w.text != string(characters[w.start:w.end]) || i > 0 && w.start >= windows[i-1].end && isASCII(text) {
					t.Errorf("%s: window %d of %v is too long, misplaced, or apart from the one before", model, i, windows)
				}
			}
		}
	}
}

func isASCII(s string) bool { return len(s) == len([]rune(s)) }

func TestEachWindowIsARowWithItsOwnAnswer(t *testing.T) {
	long := readReferences(tinyModels).Texts[5][:150]
	rows := textBatch("id|query|passage", "1|who paid|"+long, "2|who paid|Anna")
	chunked := tinyModel(t, "bert-reranker", Setup{Text: job.PredictText{Column: "query,passage", Chunk: 24}})
	out, _, err := chunked.Predict(rows, Options{})
	if header, _, _ := strings.Cut(render(out), "\n"); err != nil || out.Len() < 4 || !strings.Contains(header, "query:utf8 chunk:utf8 start:int64 end:int64 score") {
		t.Fatalf("%v\n%s", err, render(out))
	}
	whole := tinyModel(t, "bert-reranker", Setup{Text: job.PredictText{Column: "query,chunk"}})
	again, _, err := whole.Predict(out, Options{Keep: []string{"id", "query", "chunk", "start", "end"}})
	if err != nil || render(again) != render(out) {
		t.Errorf("the windows gave\n%s\nand as texts give\n%s%v", render(out), render(again), err)
	}
	_, err = chunked.Answer(rows, Options{})
	wantError(t, err, "several rows of one")
}

func TestEntitiesOfAWindowAreLocatedInTheWholeText(t *testing.T) {
	text := readReferences(tinyModels).Texts[1]
	p := tinyModel(t, "bert-tagger", Setup{Text: job.PredictText{Chunk: 12}})
	a := must(p.answer(textBatch("text", text), must(p.headFor(Options{}))))
	later := slices.Concat(a.Entities[1:]...)
	if len(later) == 0 || slices.ContainsFunc(later, func(e Entity) bool { return e.Text != string([]rune(text)[e.Start:e.End]) }) {
		t.Errorf("the entities are %v", a.Entities)
	}
}

func TestEntitiesOfWholeWords(t *testing.T) {
	text := readReferences(tinyModels).Texts[4]
	splitsAWord := func(entities string) bool {
		a := must(tinyModel(t, "roberta-tagger", Setup{Text: job.PredictText{Entities: entities}}).Answer(pairsOf([]string{text}), Options{}))
		characters := []rune(" " + text + " ")
		return len(a.Entities[0]) == 0 || slices.ContainsFunc(a.Entities[0], func(e Entity) bool {
			return unicode.IsLetter(characters[e.Start]) && unicode.IsLetter(characters[e.Start+1])
		})
	}
	if !splitsAWord(byTokens) || splitsAWord(byWords) {
		t.Error("only labelling by tokens should start an entity inside a word")
	}
}

func TestAForeignClassifierIsEvaluatedByNameOrNumber(t *testing.T) {
	p, all := tinyModel(t, "distilbert-classifier", Setup{}), readReferences(tinyModels)
	var want []referenceRow
	for _, c := range all.Cases {
		if c.Model == "distilbert-classifier" {
			want = c.Rows
		}
	}
	tally := p.NewTally()
	rows := textBatch("text|truth", all.Texts[0]+"|positive", all.Texts[1]+"|0", all.Texts[3]+"|NA")
	rejects, err := p.Evaluate(tally, rows, "truth")
	report := tally.Report()
	got, _ := report.Figure("loss")
	loss := -(math.Log(want[0].Probabilities[1]) + math.Log(want[1].Probabilities[0])) / 2
	if err != nil || len(rejects) != 1 || report.Rows != 2 || math.Abs(got-loss) > 1e-4 {
		t.Errorf("want a loss of %v: %v %v\n%v", loss, err, rejects, report)
	}
	wantError(t, tinyModel(t, "bert-dense", Setup{}).CheckEvaluate(rows.Record.Schema(), "truth"), "neither a class nor a number")
}

func TestAForeignNumberIsEvaluatedAsARegression(t *testing.T) {
	b := nn.NewBuilder()
	m := must(b.Model("y", b.Dense(b.Input("x", nn.Float32, 2), 1), 0))
	copy(m.Weights(), []float32{1, 10, 0})
	path := filepath.Join(t.TempDir(), "line.onnx")
	write(t, path, must(m.MarshalONNX(nil)))
	p := must(Open(t.Context(), path))
	tally := p.NewTally()
	must(p.Evaluate(tally, textBatch("a|label|b", "1|24|2", "3|40|4"), ""))
	if got, _ := tally.Report().Figure("rmse"); got != 3 {
		t.Errorf("the error is %v, want 3", got)
	}
}

func TestFreeAxesOfSoundAndOfTwoLengths(t *testing.T) {
	samples := "[" + strings.Repeat("1,", 599) + "1]"
	a := must(foreignModel(t, "sound").Answer(textBatch("samples", samples, "[1,2]"), Options{}))
	if len(a.Rows) != 1 || !slices.Equal(a.Outputs[0].Row(0), []float64{1, 1}) || len(a.Rejects) != 1 {
		t.Errorf("600 samples make two frames, and two make none: got %+v", a)
	}
	rows := textBatch("source|mask|target", "[1,2,3]|[1,1,0]|[10,20]", "[4,5,6]|[1,1,1]|[1]", "[1,2]|[1]|[1]")
	a = must(foreignModel(t, "two_lengths").Answer(rows, Options{}))
	if len(a.Rows) != 2 || !slices.Equal(a.Outputs[0].Row(0), []float64{13, 23}) || !slices.Equal(a.Outputs[0].Row(1), []float64{16}) {
		t.Errorf("got %+v", a)
	}
}

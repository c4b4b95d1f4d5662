package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math/bits"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// The inputs of a text model, as Hugging Face names them.
const (
	idsInput       = "input_ids"
	maskInput      = "attention_mask"
	typesInput     = "token_type_ids"
	positionsInput = "position_ids"
)

const tokenizerFile = "tokenizer.json"

var errNoTokenizer = errors.New("the model takes token ids, and no usable " + tokenizerFile + " lies beside it; name one with `predict.text.tokenizer`")

// usualTextColumns are tried in turn when no column is named.
var usualTextColumns = []string{"text", "sentence", "content", "body", "review"}

func hasInput(inputs []foreignInput, name string) bool {
	return slices.ContainsFunc(inputs, func(in foreignInput) bool { return in.Name == name })
}

// idsOf returns the input that takes token ids, if the model's inputs are those of text.
func idsOf(inputs []foreignInput) (ids foreignInput, ok bool) {
	for _, in := range inputs {
		switch {
		case len(in.Shape) != 2:
			return ids, false
		case in.Name == maskInput || in.Name == typesInput || in.Name == positionsInput:
		case ok:
			return ids, false
		default:
			ids, ok = in, true
		}
	}
	return ids, ok
}

// takeText gives f its tokenizer, unless none is named and none is found.
func (l *loader) takeText(f *foreign) (err error) {
	ids, takesText := idsOf(f.inputs)
	asked := l.setup.Text != job.PredictText{}
	switch {
	case !takesText && asked:
		return fmt.Errorf("it does not take text: its inputs must be token ids, with or without %s and %s", maskInput, typesInput)
	case !takesText || !hasInput(f.inputs, idsInput) && !asked:
		return nil
	}
	files, data, err := l.readTokenizer()
	if err == nil {
		f.tokenizer, err = tokenizer.Parse(data)
	}
	switch {
	case err == nil:
	case l.setup.Text.Tokenizer != "":
		return fmt.Errorf("%s: %w", l.setup.Text.Tokenizer, err)
	case !errors.Is(err, fs.ErrNotExist) && (asked || f.card.Kind != hub.Unstated):
		return err
	default:
		f.tokenizer = nil // a file that was only found must not keep the model from taking ids
		return nil
	}
	f.tokenizerFile = data
	if f.prompt, err = choosePrompt(l.setup.Text.Prompt, f.card); err != nil {
		return err
	}
	return f.chooseLimit(l.ownFolder(), files, ids)
}

// readTokenizer gives the content of a tokenizer.json, and the folder that it is from.
func (l *loader) readTokenizer() (files hub.Folder, data []byte, err error) {
	path := cmp.Or(l.setup.Text.Tokenizer, storage.Dir(l.path))
	if _, err := storage.Stat(l.ctx, path); l.setup.Text.Tokenizer == "" || errors.Is(err, storage.ErrFolder) {
		files = l.folder(path)
		data, err = files.Tokenizer()
		return files, data, err
	}
	if files = l.folder(storage.Dir(path)); storage.Base(path) == "vocab.txt" {
		data, err = files.Tokenizer()
	} else {
		data, err = l.read(path)
	}
	return files, data, err
}

func (f *foreign) chooseLimit(model, tokenizerFiles hub.Folder, ids foreignInput) error {
	usual, most, err := model.Length()
	if err == nil && usual == 0 {
		usual, most, err = tokenizerFiles.Length()
	}
	set := f.setup.Text
	if most > 0 && set.Length > most {
		return fmt.Errorf("predict.text.length is %d, but it has positions for only %d tokens", set.Length, most)
	}
	f.positions, f.limit = most, min(cmp.Or(set.Length, usual, f.tokenizer.MaxLength()), hub.MaxTokens)
	if ids.Shape[1] > 0 {
		f.limit = min(f.limit, ids.Shape[1])
	}
	if set.Chunk > f.limit {
		return fmt.Errorf("`predict.text.chunk` is %d, but it reads only %d tokens at once", set.Chunk, f.limit)
	}
	return err
}

// noPrompt turns a model's default prompt off.
const noPrompt = "none"

// choosePrompt takes the name of one of the model's prompts, or else a text that could not be a name.
func choosePrompt(set string, card hub.Card) (string, error) {
	prompt, named := card.Prompts[cmp.Or(set, card.DefaultPrompt)]
	switch {
	case named || set == "" || set == noPrompt:
		return prompt, nil
	case strings.ContainsAny(set, " :"):
		return set, nil
	}
	return "", fmt.Errorf("it has no prompt called %q, only %q; `predict.text.prompt` may also be the text itself, such as \"query: \"",
		set, slices.Sorted(maps.Keys(card.Prompts)))
}

// readsText reports whether the ids come from raw text, not from a column of their own.
func (f *foreign) readsText(schema *arrow.Schema) bool {
	ids, _ := idsOf(f.inputs)
	_, tokenised := table.FindColumn(schema, ids.Name)
	return f.tokenizer != nil && (!tokenised || f.setup.Text != job.PredictText{} || f.task == tagging || f.task == zeroShot)
}

// explainRawData refuses images or text that the settings do not say how to prepare.
func (f *foreign) explainRawData(schema *arrow.Schema) error {
	if _, ok := table.FindColumn(schema, idsInput); hasInput(f.inputs, idsInput) && !ok || f.setup.Text != (job.PredictText{}) {
		return errNoTokenizer
	}
	isImageModel := len(f.inputs) == 1 && len(f.inputs[0].Shape) == 4
	if slices.ContainsFunc(schema.Fields(), table.IsImage) && (isImageModel || schema.NumFields() <= 3) {
		cause := errors.New("the model does not say how to prepare them")
		if f.noRecipe != nil {
			cause = fmt.Errorf("gradbeam cannot follow the model's recipe (%w)", f.noRecipe)
		}
		return fmt.Errorf("the data is images, and %w; give `predict.preprocess=imagenet`, another recipe, or predict.image in a job file", cause)
	}
	return nil
}

func (f *foreign) bindText(schema *arrow.Schema, keep []string) (binder, error) {
	columns, err := f.textColumns(schema, keep)
	return func(record arrow.RecordBatch) (feed, error) {
		return &textFeed{foreign: f, record: record, sources: columns}, nil
	}, err
}

// textColumns finds the column of text, or the two of a pair.
func (f *foreign) textColumns(schema *arrow.Schema, keep []string) (columns []int, err error) {
	if f.paired {
		return []int{0, 1}, nil
	}
	names := f.textNames()
	if _, ok := table.FindColumn(schema, f.setup.Text.Column); ok {
		names = []string{f.setup.Text.Column} // which may have a comma
	}
	if len(names) > 2 || len(names) == 2 && slices.Contains(names, "") {
		return nil, fmt.Errorf("`predict.text.column` is %q; it must name one column, or two with a comma between", f.setup.Text.Column)
	}
	for _, name := range names {
		at, err := textColumn(schema, name, keep)
		if err != nil {
			return nil, err
		}
		columns = append(columns, at)
	}
	return columns, nil
}

func (f *foreign) textNames() []string { return strings.Split(f.setup.Text.Column, ",") }

func textColumn(schema *arrow.Schema, name string, keep []string) (int, error) {
	if name != "" {
		at, ok := table.FindColumn(schema, name)
		if !ok {
			return 0, fmt.Errorf("the data has no text column %q%s", name, suggest.Hint(name, features.ColumnNames(schema)))
		}
		if !isText(schema.Field(at).Type) {
			return 0, fmt.Errorf("column %q holds %s, not text", name, schema.Field(at).Type)
		}
		return at, nil
	}
	texts := columnsWhere(schema, func(f arrow.Field) bool { return isText(f.Type) && !table.IsPartition(f) })
	for _, usual := range usualTextColumns {
		if at, ok := table.FindColumn(schema, usual); ok && slices.Contains(texts, at) {
			return at, nil
		}
	}
	for _, columns := range [][]int{texts, withoutKept(schema, texts, keep)} {
		if len(columns) == 1 {
			return columns[0], nil
		}
	}
	return 0, fmt.Errorf("the model reads one column of text; say which of %s with `predict.text.column`", someNames(features.ColumnNames(schema)))
}

type textFeed struct {
	*foreign
	record  arrow.RecordBatch
	sources []int
	first   int
	tokens  [][]tokenizer.Token // of each row from first on
}

func (t *textFeed) load(first, end int) []loaded {
	t.first, t.tokens = first, make([][]tokenizer.Token, end-first)
	rows := make([]loaded, end-first)
	for i := range rows {
		t.tokens[i], rows[i].cut, rows[i].err = t.encode(first + i)
		if t.varies() {
			rows[i].length = max(1, len(t.tokens[i]))
			rows[i].padded = t.bucket(rows[i].length)
		}
	}
	return rows
}

func (t *textFeed) encode(row int) (tokens []tokenizer.Token, cut bool, err error) {
	texts := make([]string, len(t.sources))
	for i, column := range t.sources {
		if t.record.Column(column).IsNull(row) {
			return nil, false, fmt.Errorf("column %q: the text is missing", t.record.ColumnName(column))
		}
		texts[i] = textAt(t.record.Column(column), row)
	}
	texts[0] = t.prompt + texts[0]
	tokens, cut = t.tokenizer.Encode(tokenizer.Options{Limit: t.limit, CutFirst: t.paired}, texts...)
	if len(tokens) > t.limit {
		return nil, false, fmt.Errorf("%d tokens have no room for the special ones", t.limit)
	}
	return tokens, cut, nil
}

// bucket rounds a length up, by under a quarter once it is long, so that a few
// plans serve all rows. Without a mask, padding would change the result.
func (t *textFeed) bucket(length int) int {
	if !hasInput(t.inputs, maskInput) {
		return length
	}
	grain := max(8, 1<<bits.Len(uint(length-1))/8)
	if backends.Compiles(t.setup.Backend()) { // each length costs seconds
		grain = max(16, 1<<bits.Len(uint(length-1)))
	}
	return min((length+grain-1)/grain*grain, t.limit)
}

func (t *textFeed) fill(tensors []nn.Tensor, slot, row, length int) error {
	tokens := t.tokens[row-t.first]
	for i, in := range t.inputs {
		n := in.values(length)
		for at := range n {
			var value int64
			switch {
			case in.Name == maskInput:
				value = int64(bit(at < len(tokens)))
			case in.Name == positionsInput:
				value = int64(at)
			case in.Name == typesInput && at < len(tokens):
				value = int64(tokens[at].Type)
			case in.Name == typesInput:
			case at < len(tokens):
				value = tokens[at].ID
			default:
				value = t.tokenizer.PadID()
			}
			if err := store(tensors[i], slot*n+at, float64(value)); err != nil {
				return err
			}
		}
	}
	return nil
}

// textAt keeps a cell's outer spaces, which count for some tokenizers and for all offsets.
func textAt(column arrow.Array, row int) string {
	return column.(interface{ Value(int) string }).Value(row)
}

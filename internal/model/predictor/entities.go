package predictor

import (
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
	"github.com/gradbeam/gradbeam/io/table"
)

// outside is the label of a token that belongs to no entity.
const outside = "O"

// What is labelled: each token, or each word by its first token.
const (
	byTokens = "tokens"
	byWords  = "words"
)

// An Entity is a stretch of a text that a token classifier has labelled.
type Entity struct {
	Label, Text string
	Start, End  int     // in characters
	Probability float32 // the mean over its tokens
}

// findEntities reads the logits of each token in raw.
func (f *foreign) findEntities(b table.Batch, raw Answers, h head) (Answers, error) {
	a := Answers{Rejects: raw.Rejects, Remarks: raw.Remarks, Entities: [][]Entity{}}
	if len(raw.Rows) == 0 {
		return a, nil
	}
	columns, err := f.textColumns(b.Record.Schema(), h.Keep)
	if err != nil {
		return a, err
	}
	for i, row := range raw.Rows {
		start, end := raw.Outputs[0].span(i)
		a.addRow(b, row, raw.Outputs[0].values.Floats[start:end], func(logits []float32) {
			a.Entities = append(a.Entities, f.entitiesIn(textAt(b.Record.Column(columns[0]), row), logits))
		})
	}
	return a, nil
}

// entitiesIn groups tokens as transformers' aggregation "simple" does: one that
// has the kind of the one before it joins that, unless its label starts with B-.
func (f *foreign) entitiesIn(text string, logits []float32) (entities []Entity) {
	tokens, _ := f.tokenizer.Encode(tokenizer.Options{Limit: f.limit, Offsets: true}, text)
	classes := len(f.labels)
	probabilities, members := make([]float32, classes), 0
	for i, token := range tokens {
		if token.Special {
			continue
		}
		if token.Continues && f.setup.Text.Entities == byWords && len(entities) > 0 {
			entities[len(entities)-1].End = token.End
			continue
		}
		softmax(probabilities, logits[i*classes:][:classes])
		probability := slices.Max(probabilities)
		kind, begins := strings.CutPrefix(f.labels[slices.Index(probabilities, probability)], "B-")
		kind = strings.TrimPrefix(kind, "I-")
		if begins || len(entities) == 0 || entities[len(entities)-1].Label != kind {
			entities, members = append(entities, Entity{Label: kind, Start: token.Start}), 0
		}
		members++
		last := &entities[len(entities)-1]
		last.End, last.Probability = token.End, last.Probability+(probability-last.Probability)/float32(members)
	}
	entities = slices.DeleteFunc(entities, func(e Entity) bool { return e.Label == outside })
	characters := []rune(text)
	for i, e := range entities {
		entities[i].Text = string(characters[e.Start:e.End])
		if prefix, rest, cut := strings.Cut(e.Label, "-"); cut && len(prefix) == 1 && slices.Contains(f.labels, e.Label) {
			entities[i].Label = rest // of a scheme that also has E-, S-, L- or U-, and not the X-RAY of B-X-RAY
		}
	}
	return entities
}

var entityType = arrow.StructOf(
	arrow.Field{Name: "label", Type: arrow.BinaryTypes.String, Nullable: true},
	arrow.Field{Name: "text", Type: arrow.BinaryTypes.String, Nullable: true},
	arrow.Field{Name: "start", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	arrow.Field{Name: "end", Type: arrow.PrimitiveTypes.Int64, Nullable: true},
	arrow.Field{Name: "probability", Type: arrow.PrimitiveTypes.Float32, Nullable: true},
)

func entityColumn(a Answers) arrow.Array {
	lists := array.NewListBuilder(memory.DefaultAllocator, entityType)
	items := lists.ValueBuilder().(*array.StructBuilder)
	for _, entities := range a.Entities {
		lists.Append(true)
		for _, e := range entities {
			items.Append(true)
			items.FieldBuilder(0).(*array.StringBuilder).Append(e.Label)
			items.FieldBuilder(1).(*array.StringBuilder).Append(e.Text)
			items.FieldBuilder(2).(*array.Int64Builder).Append(int64(e.Start))
			items.FieldBuilder(3).(*array.Int64Builder).Append(int64(e.End))
			items.FieldBuilder(4).(*array.Float32Builder).Append(e.Probability)
		}
	}
	return lists.NewArray()
}

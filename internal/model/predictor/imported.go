package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/imported"
	"github.com/gradbeam/gradbeam/io/table"
)

// loadImported gives nil for a file that is no other program's model of a table. An
// ONNX file is left to the networks' way if the user asks for an engine or for tensors.
func (l *loader) loadImported(data []byte, onEngine bool) (*Predictor, error) {
	s := l.setup
	asNetwork := onEngine || len(s.Output) > 0 || s.Scores != "" || s.WantsImages() || s.WantsText()
	if asNetwork && !imported.IsBooster(data) {
		return nil, nil
	}
	if asNetwork {
		return nil, errors.New("it is no network, so of the settings under predict only `predict.labels` applies")
	}
	m, err := imported.Read(data)
	if err != nil && !imported.IsBooster(data) {
		err = fmt.Errorf("%w\n`predict.engine=onnxruntime` runs models that gradbeam's own engine cannot", err)
	}
	if m == nil || err != nil {
		return nil, err
	}
	p := New(m.Scorer)
	if p.imported = m; s.Labels == "" {
		return p, nil
	}
	text, err := l.read(s.Labels)
	if err != nil {
		return nil, err
	}
	classes, err := parseLabels(text)
	if err != nil {
		return nil, fmt.Errorf("labels %s: %w", s.Labels, err)
	}
	if len(classes) != len(p.Classes()) {
		return nil, fmt.Errorf("%s names %d classes, and the model has %d", s.Labels, len(classes), len(p.Classes()))
	}
	p.Spec.Label.Classes = classes
	return p, nil
}

func errNoNetwork(outputs []string) error {
	if slices.Contains(outputs, Embedding) {
		return errors.New("it is no network, so it has no embedding: train one with `train --model mlp`")
	}
	return errors.New("it is no network, so `predict.engine` and `predict.output` do not apply")
}

// encode also gives the spec under the names of b's columns.
func (p *Predictor) encode(b table.Batch, o Options) (*features.Spec, features.Encoded, error) {
	if b.Len() == 0 {
		return p.Spec, features.Encoded{}, nil
	}
	spec, err := p.specFor(b.Record.Schema(), o)
	if err != nil {
		return nil, features.Encoded{}, err
	}
	encoded, err := spec.Encode(b, features.Predicting)
	return spec, encoded, err
}

func (p *Predictor) checkSchema(schema *arrow.Schema, o Options) error {
	spec, err := p.specFor(schema, o)
	if err != nil {
		return err
	}
	return spec.CheckSchema(schema, features.Predicting)
}

// specFor gives the spec that finds the model's columns in schema. Its records are those of the model's own.
func (p *Predictor) specFor(schema *arrow.Schema, o Options) (*features.Spec, error) {
	if p.imported == nil {
		return p.Spec, nil
	}
	names, own := o.Inputs, p.Spec.Columns
	if len(names) == 0 {
		names = p.namesIn(schema, o.Keep)
	}
	columns := slices.Clone(own)
	switch {
	case len(names) == 1 && len(own) > 1 && p.imported.Unnamed && isVectorColumn(schema, names[0]):
		columns = []features.Column{{Name: names[0], Type: features.TypeVector, Open: true}}
		for _, c := range own {
			columns[0].Numbers = append(columns[0].Numbers, c.Numbers...)
			columns[0].ElementCuts = append(columns[0].ElementCuts, c.Cuts)
		}
		if !slices.ContainsFunc(own, func(c features.Column) bool { return c.Cuts != nil }) {
			columns[0].ElementCuts = nil // lists of float32 are then copied as they are
		}
	case len(names) != len(own):
		return nil, fmt.Errorf("the model takes %d columns by position, and is given %d (%.200s): name them in order with `Inputs`",
			len(own), len(names), strings.Join(names, ", "))
	case slices.EqualFunc(names, own, func(name string, c features.Column) bool { return name == c.Name }):
		return p.Spec, nil
	default:
		for i, name := range names {
			columns[i].Name = name
		}
	}
	return p.Spec.WithColumns(columns, ""), nil
}

func isVectorColumn(schema *arrow.Schema, name string) bool {
	at, ok := table.FindColumn(schema, name)
	return ok && (cellparse.IsVector(schema.Field(at).Type) || cellparse.IsText(schema.Field(at).Type))
}

// namesIn gives the columns that an imported model reads. If it names none, those are all but the kept ones,
// or the one list among them.
func (p *Predictor) namesIn(schema *arrow.Schema, kept []string) (names []string) {
	// LightGBM and skl2onnx put an underscore for what they cannot have in a name.
	plain := func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}
	all, respelled := features.ColumnNames(schema), map[string]string{}
	for _, name := range all {
		respelled[strings.Map(plain, name)] = name
	}
	absent := false
	for _, c := range p.Spec.Columns {
		name := c.Name
		if _, ok := table.FindColumn(schema, name); !ok {
			found := respelled[strings.Map(plain, name)]
			name, absent = cmp.Or(found, name), absent || found == ""
		}
		names = append(names, name)
	}
	if !p.imported.Unnamed || !absent {
		return names
	}
	others := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return slices.ContainsFunc(kept, func(k string) bool { return strings.EqualFold(k, name) })
	})
	lists := slices.DeleteFunc(slices.Clone(all), func(name string) bool {
		return !cellparse.IsVector(schema.Field(schema.FieldIndices(name)[0]).Type)
	})
	switch {
	case len(others) == len(names):
		return others
	case len(lists) == 1:
		return lists
	}
	return others
}

// GivenByPosition gives the columns of schema that fill an imported model which names none, or else nil.
func (p *Predictor) GivenByPosition(schema *arrow.Schema, o Options) []string {
	if p.imported == nil || !p.imported.Unnamed || len(o.Inputs) > 0 {
		return nil
	}
	return p.namesIn(schema, o.Keep)
}

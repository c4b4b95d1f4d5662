package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/nn"
)

// maxRowValues bounds one row of a foreign model's inputs.
const maxRowValues = 1 << 22

// foreign runs a network that came with no preprocessing. The first axis of each
// input counts rows. One more axis may be free: that is a row's length.
// Inputs whose free axes have different names, as a translator's do, may differ in it.
type foreign struct {
	network *nn.Model
	setup   Setup
	labels  []string
	inputs  []foreignInput

	card    hub.Card
	task    task
	pooling *nn.Pooling // if the network's output is pooled

	recipe       *pixels.Recipe
	noRecipe     error // why the one in the model's files cannot be followed
	channelsLast bool
	spellings    Spellings

	tokenizer     *tokenizer.Tokenizer
	tokenizerFile []byte
	limit         int // of tokens a row
	positions     int // that the model has, if its files say
	prompt        string
	paired        bool // records are a premise and a hypothesis, and only the premise is cut

	// probed gives what running the network showed, or why it cannot be run.
	// That waits for the first use: fine-tuning opens models and runs none.
	probed   func() (probe, error)
	unusable error // for the shapes of its inputs
}

type foreignInput struct {
	nn.ValueInfo
	width  int  // values a row, or for each step of its length
	varies bool // it has a free axis
	axis   int  // which of the model's free axes that is
}

func (l *loader) newForeign(network *nn.Model, card hub.Card) (f *foreign, err error) {
	f = &foreign{network: network, setup: l.setup, card: card}
	if len(card.Labels) > 1 && !card.Regression && len(l.setup.Output) == 0 {
		f.labels = card.Labels
	}
	for _, in := range network.Inputs() {
		f.inputs = append(f.inputs, foreignInput{ValueInfo: in})
	}
	if path := l.setup.Labels; path != "" {
		data, err := l.read(path)
		if err != nil {
			return nil, err
		}
		if f.labels, err = parseLabels(data); err != nil {
			return nil, fmt.Errorf("labels %s: %w", path, err)
		}
	}
	if l.setup.WantsImages() || takesImages(network) {
		err = f.takeImages(l.ownFolder())
	}
	f.unusable = f.measureInputs()
	if err == nil && f.recipe == nil {
		err = l.takeText(f)
	}
	f.probed = sync.OnceValues(f.probe)
	return f, err
}

func (f *foreign) measureInputs() error {
	if len(f.inputs) == 0 {
		return errors.New("the model has no inputs")
	}
	var axes []string
	for i := range f.inputs {
		in := &f.inputs[i]
		usable := len(in.Shape) > 0
		in.width = 1
		for at, size := range in.Shape[min(1, len(in.Shape)):] {
			switch {
			case size < 0 && !in.varies:
				name := f.network.AxisNames(i)[1+at]
				if !slices.Contains(axes, name) {
					axes = append(axes, name)
				}
				in.varies, in.axis = true, min(slices.Index(axes, name), len(otherLengths{}))
			case size <= 0 || size > maxRowValues/in.width:
				usable = false
			default:
				in.width *= size
			}
		}
		if !usable {
			return fmt.Errorf("the model's input %q has shape %v, but needs a first axis for rows, then up to %d values with at most one free axis (for images, give `predict.preprocess`)",
				in.Name, in.Shape, maxRowValues)
		}
	}
	return nil
}

// varies reports whether rows can differ in length.
func (f *foreign) varies() bool {
	return slices.ContainsFunc(f.inputs, func(in foreignInput) bool { return in.varies })
}

// values returns how many a row of this length has.
func (in foreignInput) values(length int) int {
	if in.varies {
		return in.width * length
	}
	return in.width
}

// otherLengths are a row's lengths on the free axes after the first. 0 stands for the same as on that.
type otherLengths [7]int

func (f *foreign) newInputs(rows, first int, others otherLengths) []nn.Tensor {
	tensors := make([]nn.Tensor, len(f.inputs))
	for i, in := range f.inputs {
		t, length := &tensors[i], first
		if in.axis > 0 {
			length = cmp.Or(others[in.axis-1], first)
		}
		t.Shape = slices.Concat([]int{rows}, in.Shape[1:])
		if in.varies {
			t.Shape[slices.IndexFunc(t.Shape, func(size int) bool { return size < 0 })] = length
		}
		switch n := rows * in.values(length); in.DType {
		case nn.Float32:
			t.Floats = make([]float32, n)
		case nn.Int64:
			t.Ints = make([]int64, n)
		case nn.Bool:
			t.Bools = make([]bool, n)
		}
	}
	return tensors
}

// A feed brings the rows of one record into a foreign model's inputs. Its
// errors are reasons to reject a row.
type feed interface {
	// load readies the rows from first up to end, and gives each one's length.
	load(first, end int) []loaded
	// fill puts a loaded row, padded to length, in a slot of the tensors.
	fill(tensors []nn.Tensor, slot, row, length int) error
}

type loaded struct {
	length, padded int
	others         otherLengths
	cut            bool // its text was longer than the model takes
	err            error
}

// A binder makes the feed of a record.
type binder func(arrow.RecordBatch) (feed, error)

// bind works out from the columns what feeds the model.
func (f *foreign) bind(schema *arrow.Schema, o Options) (binder, error) {
	if err := f.checkTask(); err != nil {
		return nil, err
	}
	if len(o.Inputs) > 0 {
		return f.bindListed(schema, o.Inputs)
	}
	if f.recipe != nil && (f.setup.WantsImages() || imageColumn(schema) >= 0 || !slices.ContainsFunc(schema.Fields(), isList)) {
		return f.bindImages(schema)
	}
	if f.readsText(schema) {
		return f.bindText(schema, o.Keep)
	}
	if err := f.explainRawData(schema); err != nil {
		return nil, err
	}
	if _, err := f.probed(); err != nil {
		return nil, err
	}
	return f.bindColumns(schema, o.Keep)
}

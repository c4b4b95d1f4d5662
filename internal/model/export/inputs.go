package export

import (
	"cmp"
	"fmt"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/nn"
)

// An input is one column as the file takes it, and its entry in the metadata.
type input struct {
	Name    string `json:"name"`
	Column  string `json:"column"`
	Type    string `json:"type"`
	Prepare string `json:"prepare"` // in words

	value  nn.ONNXValue
	absent bool // the file does without it
}

// declareInputs runs first, so that the columns keep their names.
func (g *graph) declareInputs(spec *features.Spec) []input {
	inputs := make([]input, len(spec.Columns))
	for i := range spec.Columns {
		c := &spec.Columns[i]
		in := input{Name: g.unique(cmp.Or(c.Name, "unnamed")), Column: c.Name, Type: c.Type}
		in.value = nn.ONNXValue{Name: in.Name, Type: nn.ONNXFloat32, Shape: []int{-1}}
		in.describe(c, spec.Tokenizer != "")
		inputs[i] = in
	}
	return inputs
}

func (in *input) describe(c *features.Column, hasTokenizer bool) {
	v := &in.value
	switch c.Type {
	case features.TypeNumber:
		in.Prepare = "the number, with 12% as 0.12; NaN if it is missing"
		if c.Duration {
			in.Prepare = "the duration in seconds; NaN if it is missing"
		}
	case features.TypeBoolean:
		in.Prepare = "1 for true, 0 for false; NaN if it is missing"
	case features.TypeCategory:
		v.Type, in.Prepare = nn.ONNXString, "the cell's text without outer spaces; an empty string if it is missing"
		if c.Names != nil {
			in.Prepare = "the name of the class, not its number; an empty string if it is missing"
		}
	case features.TypeDate:
		v.Type, in.Prepare = nn.ONNXFloat64, "seconds since 1970-01-01, taking a time with no zone as UTC; NaN if it is missing"
	case features.TypeVector:
		if c.Sparse != nil {
			in.describeSparse(c)
			return
		}
		v.Shape = append(v.Shape, len(c.Numbers))
		in.Prepare = "the list's numbers, with NaN for a missing one; all NaN if the list is missing or empty"
	case features.TypeSequence:
		v.Shape = append(v.Shape, c.Sequence.Length, len(c.Sequence.Mean))
		in.Prepare = fmt.Sprintf("the list's last %d steps, with NaN for a missing number, padded at the end with NaN", c.Sequence.Length)
	case features.TypeTensor:
		v.Type, in.Prepare, in.absent = elementTypes[c.Tensor.DType], "the numbers as they are", c.IsForLoss()
		if c.Tensor.Size > 1 {
			v.Shape = append(v.Shape, c.Tensor.Shape...)
		}
	case features.TypeText:
		v.Type, v.Shape = nn.ONNXString, append(v.Shape, c.Text.Length)
		in.Prepare = fmt.Sprintf("the first %d words, as BertNormalizer and BertPreTokenizer of the tokenizers library give them by default, "+
			"padded at the end with empty strings", c.Text.Length)
		if hasTokenizer {
			v.Type = nn.ONNXInt64
			in.Prepare = fmt.Sprintf("the ids, special tokens included, from the tokenizer in the metadata gradbeam.features, "+
				"truncated to %d and padded at the end with %d", c.Text.Length, c.Text.Padding)
		}
	case features.TypeImage:
		v.Shape = append(v.Shape, c.Image.Channels, c.Image.Height, c.Image.Width)
		in.Prepare = describeImage(c.Image)
	}
}

func describeImage(m *features.Image) string {
	colours := cmp.Or(map[int]string{1: "grey", 3: "RGB"}[m.Channels], "its own channels")
	size := fmt.Sprintf("width %d and height %d", m.Width, m.Height)
	if m.Resize > 0 {
		size = fmt.Sprintf("a shorter side of %d, then cropped at the centre to %s", m.Resize, size)
	}
	if m.Backdrop != pixels.NoBackdrop {
		colours += fmt.Sprintf(", laid over a %s backdrop of level %d", m.Backdrop, pixels.Levels[m.Backdrop])
	}
	return fmt.Sprintf("the upright image in %s, resized with Pillow's %s filter to %s, with channels first, divided by 255",
		colours, cmp.Or(m.Filter, pixels.Bilinear), size)
}

package predictor

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// usualSide is taken for a model that leaves its images' size free.
const usualSide = 224

// takeImages makes the recipe from the model's files and the settings, if either
// has one, and fixes the input's free axes by it.
func (f *foreign) takeImages(files hub.Folder) error {
	own, err := files.Recipe()
	follows := err == nil && f.setup.Preprocess == ""
	switch {
	case err == nil, f.setup.WantsImages():
	case errors.Is(err, fs.ErrNotExist):
		return nil
	default:
		f.noRecipe = err
		return nil
	}
	if len(f.inputs) != 1 || f.inputs[0].DType != nn.Float32 {
		return errors.New("image preprocessing needs a model with one input, of floating-point numbers")
	}
	in, set := &f.inputs[0], f.setup.Image
	shape, err := f.imageShape(in, cmp.Or(set.Crop, own.Height, usualSide), cmp.Or(set.Crop, own.Width, usualSide))
	if err != nil {
		return err
	}
	if set.Crop != 0 && (shape.Height != set.Crop || shape.Width != set.Crop) {
		return fmt.Errorf("predict.image.crop is %d, but the model takes images of %d by %d", set.Crop, shape.Height, shape.Width)
	}
	recipe, err := pixels.Preset(cmp.Or(f.setup.Preprocess, "unit"), shape)
	if err != nil {
		return err
	}
	if follows {
		recipe = own.For(shape)
	}
	recipe.Resize, recipe.Filter = *cmp.Or(set.Resize, &recipe.Resize), cmp.Or(set.Filter, recipe.Filter)
	if len(set.Mean) > 0 {
		recipe.Mean = set.Mean
	}
	if len(set.Std) > 0 {
		recipe.Std = set.Std
	}
	f.recipe = &recipe
	return recipe.Check()
}

func (f *foreign) imageShape(in *foreignInput, height, width int) (pixels.Shape, error) {
	in.Shape = slices.Clone(in.Shape)
	settle := func(axis, otherwise int) int {
		if in.Shape[axis] < 0 {
			in.Shape[axis] = otherwise
		}
		return in.Shape[axis]
	}
	isChannels := func(axis int) bool { return in.Shape[axis] == 1 || in.Shape[axis] == 3 }
	switch rank := len(in.Shape); {
	case rank == 4 && !isChannels(1) && isChannels(3):
		f.channelsLast = true
		return pixels.Shape{Height: settle(1, height), Width: settle(2, width), Channels: in.Shape[3]}, nil
	case rank == 4 && (isChannels(1) || in.Shape[1] < 0):
		return pixels.Shape{Channels: settle(1, 3), Height: settle(2, height), Width: settle(3, width)}, nil
	case rank == 3:
		return pixels.Shape{Height: settle(1, height), Width: settle(2, width), Channels: 1}, nil
	case rank == 2: // a grey square, flattened
		if side := int(math.Sqrt(float64(max(in.Shape[1], 0)))); side > 1 && side*side == in.Shape[1] {
			return pixels.Shape{Height: side, Width: side, Channels: 1}, nil
		}
	}
	return pixels.Shape{}, fmt.Errorf("its input %q has shape %v, which is not that of images with 1 or 3 channels", in.Name, in.Shape)
}

// imageColumn returns the column of images, else one of plain bytes, else -1.
func imageColumn(schema *arrow.Schema) int {
	if i := slices.IndexFunc(schema.Fields(), table.IsImage); i >= 0 {
		return i
	}
	return slices.IndexFunc(schema.Fields(), func(f arrow.Field) bool { return f.Type.ID() == arrow.BINARY || f.Type.ID() == arrow.LARGE_BINARY })
}

func (f *foreign) bindImages(schema *arrow.Schema) (binder, error) {
	at := imageColumn(schema)
	if at < 0 {
		return nil, fmt.Errorf("the settings are for images, but the data has none; its columns are %s", someNames(features.ColumnNames(schema)))
	}
	return func(record arrow.RecordBatch) (feed, error) {
		return &imageFeed{foreign: f, field: schema.Field(at), column: record.Column(at), normaliser: f.recipe.Normaliser()}, nil
	}, nil
}

type imageFeed struct {
	*foreign
	field      arrow.Field
	column     arrow.Array
	normaliser *pixels.Normaliser
	first      int
	images     []pixels.Image // of the rows from first on
}

// load decodes on every thread.
func (d *imageFeed) load(first, end int) []loaded {
	d.first, d.images = first, make([]pixels.Image, end-first)
	rows := make([]loaded, end-first)
	var next atomic.Int64
	var decoders sync.WaitGroup
	for range min(nn.Threads(), len(rows)) {
		decoders.Go(func() {
			for i := int(next.Add(1) - 1); i < len(rows); i = int(next.Add(1) - 1) {
				d.images[i], rows[i].err = features.ReadImage(d.field, d.column, first+i, *d.recipe)
			}
		})
	}
	decoders.Wait()
	return rows
}

func (d *imageFeed) fill(tensors []nn.Tensor, slot, row, _ int) error {
	size := d.recipe.Size()
	values, pix := tensors[0].Floats[slot*size:][:size], d.images[row-d.first].Pix
	if d.channelsLast {
		d.normaliser.Interleaved(values, pix)
	} else {
		d.normaliser.Planes(values, pix, pixels.View{})
	}
	return nil
}

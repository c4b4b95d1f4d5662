package features

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/features/sketch"
	"github.com/gradbeam/gradbeam/internal/pixels"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

const (
	maxImageSide = 2048
	// usualImageSide is what larger images are shrunk to unless a size is asked
	// for. The cost of training grows with its square.
	usualImageSide = 64
	// One file in decodeEvery may be decoded for the profile, so that profiling
	// stays cheap however thinly the files are spread over workers.
	decodeEvery = 32
)

// An imageSource reads the cells of a column of files, or of decoded pixels.
type imageSource struct {
	column arrow.Array
	shape  pixels.Shape // zero for files
}

func newImageSource(field arrow.Field, column arrow.Array) imageSource {
	h, w, c, _ := table.PixelShape(field)
	return imageSource{column, pixels.Shape{Height: h, Width: w, Channels: c}}
}

func (s imageSource) isFiles() bool { return s.shape.Size() == 0 }

func (s imageSource) bytes(row int) ([]byte, error) {
	if s.column.IsNull(row) {
		return nil, errors.New("the image is missing")
	}
	switch c := s.column.(type) {
	case interface{ Value(int) []byte }:
		return c.Value(row), nil
	case array.ListLike:
		if values, ok := c.ListValues().(*array.Uint8); ok {
			start, end := c.ValueOffsets(row)
			return values.Uint8Values()[start:end], nil
		}
	}
	return nil, fmt.Errorf("a %s is not an image", s.column.DataType())
}

func (s imageSource) measure(row int) (pixels.Shape, error) {
	data, err := s.bytes(row)
	if err != nil || !s.isFiles() {
		return s.shape, err
	}
	return pixels.Measure(data)
}

func (s imageSource) decode(row int) (pixels.Image, error) {
	switch data, err := s.bytes(row); {
	case err != nil:
		return pixels.Image{}, err
	case s.isFiles():
		return pixels.Decode(data)
	case len(data) != s.shape.Size():
		return pixels.Image{}, fmt.Errorf("%d bytes are not an image of %s", len(data), s.shape)
	default:
		return pixels.Image{Shape: s.shape, Pix: data}, nil
	}
}

// An imageProfile has the shapes of some images, and the tones of a few.
type imageProfile struct {
	Shapes sketch.Sample[pixels.Shape]
	Tones  sketch.Sample[[]tone] // by channel
}

// A tone is a channel's mean value and mean square, in the range 0 to 1.
type tone struct{ Mean, Square float64 }

func (p *imageProfile) addColumn(source imageSource, rows []row) {
	p.Shapes.Limit(512)
	p.Tones.Limit(128)
	for _, r := range rows {
		if p.Shapes.Wants(r.key) {
			if shape, err := source.measure(r.index); err == nil {
				p.Shapes.Add(r.key, shape)
			}
		}
		if p.Tones.Wants(r.key) && (!source.isFiles() || r.key < math.MaxUint64/decodeEvery) {
			if m, err := source.decode(r.index); err == nil {
				p.Tones.Add(r.key, tonesOf(m))
			}
		}
	}
}

func (p *imageProfile) merge(q *imageProfile) {
	p.Shapes.Merge(&q.Shapes)
	p.Tones.Merge(&q.Tones)
}

func tonesOf(m pixels.Image) []tone {
	tones := make([]tone, m.Channels)
	area := float64(m.Height * m.Width)
	for c := range tones {
		var sum, squares int64
		for i := c; i < len(m.Pix); i += m.Channels {
			v := int64(m.Pix[i])
			sum, squares = sum+v, squares+v*v
		}
		tones[c] = tone{float64(sum) / 255 / area, float64(squares) / (255 * 255) / area}
	}
	return tones
}

func (d *decider) decideImage(c *columnProfile) (Column, error) {
	var heights, widths []int
	var usual pixels.Shape
	for _, item := range c.Images.Shapes.Items() {
		heights, widths = append(heights, item.Value.Height), append(widths, item.Value.Width)
		usual.Channels = max(usual.Channels, item.Value.Channels)
	}
	if len(heights) == 0 {
		return Column{}, fmt.Errorf("none of the %d images can be read: they must be JPEG, PNG, GIF, WebP, BMP or TIFF", d.Rows)
	}
	slices.Sort(heights)
	slices.Sort(widths)
	usual.Height, usual.Width = heights[len(heights)/2], widths[len(widths)/2]
	m := &Image{Shape: d.options.imageShape(usual)}
	if !usual.Converts(m.Shape) {
		return Column{}, fmt.Errorf("images of %d channels cannot be converted to data.image.channels %d", usual.Channels, m.Channels)
	}
	for channel := range m.Channels {
		mean, scale := c.Images.normalisation(channel, m.Channels)
		m.Mean, m.Scale = append(m.Mean, mean), append(m.Scale, scale)
	}
	return Column{Type: typeImage, Image: m}, nil
}

// imageShape fills in what the options leave open, keeping the usual image's proportions.
func (o Options) imageShape(usual pixels.Shape) pixels.Shape {
	factor := min(1, usualImageSide/float64(max(usual.Height, usual.Width)))
	if o.ImageHeight > 0 {
		factor = float64(o.ImageHeight) / float64(usual.Height)
	} else if o.ImageWidth > 0 {
		factor = float64(o.ImageWidth) / float64(usual.Width)
	}
	side := func(n int) int { return min(max(int(math.Round(float64(n)*factor)), 1), maxImageSide) }
	return pixels.Shape{
		Height:   cmp.Or(o.ImageHeight, side(usual.Height)),
		Width:    cmp.Or(o.ImageWidth, side(usual.Width)),
		Channels: cmp.Or(o.ImageChannels, usual.Channels),
	}
}

// normalisation returns the mean and deviation of one of the model's channels.
func (p *imageProfile) normalisation(channel, channels int) (mean, scale float32) {
	const fewImages, leastScale = 4, 1.0 / 16
	items := p.Tones.Items()
	if len(items) < fewImages {
		return 0.5, 0.25 // Near enough for photographs.
	}
	var total tone
	for _, item := range items {
		tones := item.Value
		if len(tones) == channels {
			tones = tones[channel:][:1]
		}
		for _, t := range tones {
			total.Mean += t.Mean / float64(len(tones)*len(items))
			total.Square += t.Square / float64(len(tones)*len(items))
		}
	}
	variance := total.Square - float64(total.Mean*total.Mean)
	return float32(total.Mean), float32(math.Sqrt(max(variance, leastScale*leastScale)))
}

func (e *encoder) encodeImages(s slot, source imageSource) {
	var next atomic.Int64
	work := func() {
		for row := int(next.Add(1) - 1); row < e.rows; row = int(next.Add(1) - 1) {
			if err := s.Image.put(e.at(row, s), source, row); err != nil {
				e.reject(row, s.Name, err)
			}
		}
	}
	var helpers sync.WaitGroup
	if source.shape != s.Image.Shape { // Otherwise each image is only a copy.
		for range min(nn.Threads(), e.rows) - 1 {
			helpers.Go(work)
		}
	}
	work()
	helpers.Wait()
}

func (m *Image) put(dst []byte, source imageSource, row int) error {
	decoded, err := source.decode(row)
	if err != nil {
		return err
	}
	if !decoded.Converts(m.Shape) {
		return fmt.Errorf("an image of %d channels, where the model takes %d", decoded.Channels, m.Channels)
	}
	copy(dst, decoded.Fit(m.Shape).Pix)
	return nil
}

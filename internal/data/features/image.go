package features

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
)

const (
	maxImageSide = pixels.MaxSide
	// usualImageSide is what larger images are shrunk to unless a size is asked
	// for. The cost of training grows with its square.
	usualImageSide = 64
	// One file in decodeEvery may be decoded for the profile, so that profiling
	// stays cheap however thinly the files are spread over workers.
	decodeEvery = 32
)

// An imageProfile has the shapes of some images, and the tones of a few.
type imageProfile struct {
	Shapes sketch.Sample[pixels.Shape]
	Tones  sketch.Sample[tonesByBackdrop]
	Inks   sketch.Sample[float64] // of files that may be transparent; -1 if one is not
}

// A tone is a channel's mean value and mean square, in the range 0 to 1.
type tone struct{ Mean, Square float64 }

func (p *imageProfile) addColumn(source imageSource, rows []row) {
	p.Shapes.Limit(512)
	p.Tones.Limit(128)
	p.Inks.Limit(32)
	for _, r := range rows {
		if p.Shapes.Wants(r.key) {
			if shape, err := source.measure(r.index); err == nil {
				p.Shapes.Add(r.key, shape)
			}
		}
		if p.Tones.Wants(r.key) && (!source.isFiles() || r.key < math.MaxUint64/decodeEvery) {
			if tones, err := source.tones(r.index); err == nil {
				p.Tones.Add(r.key, tones)
			}
		}
		if p.Inks.Wants(r.key) && source.mayBeTransparent(r.index) {
			p.Inks.Add(r.key, source.ink(r.index))
		}
	}
}

func (p *imageProfile) merge(q *imageProfile) {
	p.Shapes.Merge(&q.Shapes)
	p.Tones.Merge(&q.Tones)
	p.Inks.Merge(&q.Inks)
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

func brightness(tones []tone) (mean float64) {
	for _, t := range tones {
		mean += t.Mean / float64(len(tones))
	}
	return mean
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
	m := &Image{Shape: d.options.imageShape(usual), Backdrop: c.Images.backdrop()}
	if r := d.options.ImageRecipe; r != nil {
		m = &Image{Shape: r.Shape, Resize: r.Resize, Square: r.Square, Like: r.Like, Filter: r.Filter, Backdrop: r.Backdrop}
		m.Mean, m.Scale = r.Moments()
	}
	if !usual.Converts(m.Shape) {
		return Column{}, fmt.Errorf("images of %d channels cannot be converted to data.image.channels %d", usual.Channels, m.Channels)
	}
	for channel := len(m.Mean); channel < m.Channels; channel++ {
		mean, scale := c.Images.normalisation(channel, m)
		m.Mean, m.Scale = append(m.Mean, mean), append(m.Scale, scale)
	}
	return Column{Type: TypeImage, Image: m}, m.Recipe().Check()
}

// imageShape fills in what the options leave open, keeping the usual image's proportions.
func (o Options) imageShape(usual pixels.Shape) pixels.Shape {
	factor := min(1, usualImageSide/float64(max(usual.Height, usual.Width)))
	if o.Image.Height > 0 {
		factor = float64(o.Image.Height) / float64(usual.Height)
	} else if o.Image.Width > 0 {
		factor = float64(o.Image.Width) / float64(usual.Width)
	}
	side := func(n int) int { return min(max(int(math.Round(float64(n)*factor)), 1), maxImageSide) }
	return pixels.Shape{
		Height:   cmp.Or(o.Image.Height, side(usual.Height)),
		Width:    cmp.Or(o.Image.Width, side(usual.Width)),
		Channels: cmp.Or(o.Image.Channels, usual.Channels),
	}
}

// normalisation returns the mean and deviation of one of the model's channels.
func (p *imageProfile) normalisation(channel int, m *Image) (mean, scale float32) {
	const fewImages, leastScale = 4, 1.0 / 16
	items := p.Tones.Items()
	if len(items) < fewImages {
		return 0.5, 0.25 // Near enough for photographs.
	}
	var total tone
	for _, item := range items {
		tones := item.Value.on(m.Backdrop)
		if len(tones) == m.Channels {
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

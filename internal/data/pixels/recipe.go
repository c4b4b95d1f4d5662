package pixels

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/pixels/internal/baseline"
	"github.com/gradbeam/gradbeam/internal/data/pixels/internal/simd"
)

// MaxSide is the longest side to which images are resized.
const MaxSide = 2048

// A Recipe says how an image of any size becomes a network's input.
type Recipe struct {
	Shape
	// Resize is what the shorter side is brought to, before the centre is cut
	// out. If it is 0, the whole image is stretched to Shape.
	Resize int `json:"resize,omitempty"`
	// Square brings both sides to Resize.
	Square bool    `json:"square,omitempty"`
	Like   Library `json:"like,omitempty"`

	Filter   string   `json:"filter,omitempty"` // Bilinear if empty
	Backdrop Backdrop `json:"backdrop,omitempty"`

	// Mean and Std normalise values from the range 0 to 1. Each has a number for
	// each channel, one for all, or none for 0 and 1.
	Mean []float32 `json:"mean,omitempty"`
	Std  []float32 `json:"std,omitempty"`
}

var (
	imageNetMean = []float32{0.485, 0.456, 0.406}
	imageNetStd  = []float32{0.229, 0.224, 0.225}
	halves       = []float32{0.5}
)

// presets are for an input of 224 pixels.
var presets = map[string]Recipe{
	"imagenet":  {Resize: 256, Mean: imageNetMean, Std: imageNetStd},
	"timm":      {Resize: 256, Filter: Bicubic, Mean: imageNetMean, Std: imageNetStd},
	"inception": {Mean: halves, Std: halves},
	"vit":       {Mean: halves, Std: halves},
	"unit":      {},
	"raw":       {Std: []float32{1.0 / 255}},
}

// Preset returns a well-known recipe for a network's input.
func Preset(name string, input Shape) (Recipe, error) {
	r, ok := presets[name]
	if !ok {
		names := slices.Sorted(maps.Keys(presets))
		return r, fmt.Errorf("there is no preprocessing %q%s: use one of %s", name, suggest.Hint(name, names), strings.Join(names, ", "))
	}
	r.Shape, r.Resize = input, r.Resize*max(input.Height, input.Width)/224
	r.Mean, r.Std = slices.Clone(r.Mean), slices.Clone(r.Std)
	return r, nil
}

// For returns the recipe for an input of another size, with a crop of the same share.
func (r Recipe) For(input Shape) Recipe {
	r.Resize = r.Resize * max(input.Height, input.Width) / max(r.Height, r.Width, 1)
	r.Shape = input
	return r
}

// Check reports a recipe that cannot be followed. The other methods take only
// those that pass.
func (r Recipe) Check() error {
	fitsChannels := func(values []float32) bool { return len(values) <= 1 || len(values) == r.Channels }
	notFinite := func(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }
	_, knownBackdrop := Levels[r.Backdrop]
	switch side := max(r.Height, r.Width); {
	case min(r.Height, r.Width) < 1 || side > MaxSide || r.Channels < 1 || r.Channels > maxChannels:
		return fmt.Errorf("images cannot be brought to %s: a side must be from 1 to %d, with 1 to %d channels", r.Shape, MaxSide, maxChannels)
	case r.Resize != 0 && (r.Resize < side || r.Resize > 2*MaxSide):
		return fmt.Errorf("resize is %d, but must be from %d, the size of the crop, to %d", r.Resize, side, 2*MaxSide)
	case r.kernel().height == nil:
		return fmt.Errorf("the filter is %q: use %s or %s", r.Filter, Bilinear, Bicubic)
	case r.Like != "" && r.Like != Timm && r.Like != Transformers:
		return fmt.Errorf("images cannot be resized as %q does", r.Like)
	case !knownBackdrop && r.Backdrop != NoBackdrop:
		return fmt.Errorf("the backdrop is %q: use %s, %s or %s", r.Backdrop, White, Grey, Black)
	case !fitsChannels(r.Mean) || !fitsChannels(r.Std):
		return fmt.Errorf("mean and std have %d and %d numbers: give one, or one for each of the %d channels", len(r.Mean), len(r.Std), r.Channels)
	case slices.ContainsFunc(slices.Concat(r.Mean, r.Std), notFinite) || len(r.Std) > 0 && slices.Min(r.Std) <= 0:
		return fmt.Errorf("mean is %v and std is %v, but both must be finite, and std above 0", r.Mean, r.Std)
	}
	return nil
}

func (r Recipe) kernel() kernel { return kernels[cmp.Or(r.Filter, Bilinear)] }

// Moments returns the mean and the deviation of each channel.
func (r Recipe) Moments() (mean, std []float32) {
	each := func(values []float32, otherwise float32) []float32 {
		if len(values) == 0 {
			values = []float32{otherwise}
		}
		return slices.Repeat(values, r.Channels/len(values))
	}
	return each(r.Mean, 0), each(r.Std, 1)
}

// windows rounds as torchvision's Resize and CenterCrop do.
func (r Recipe) windows(from Shape) (down, across window) {
	height, width := r.Height, r.Width
	switch short := min(from.Height, from.Width); {
	case r.Resize > 0 && r.Square:
		height, width = r.Resize, r.Resize
	case r.Resize > 0:
		height, width = r.Resize*from.Height/short, r.Resize*from.Width/short
	}
	centred := func(whole, size int) window {
		if r.Like == Transformers {
			return window{whole, (whole - size) / 2, size}
		}
		return window{whole, int(math.RoundToEven(float64(whole-size) / 2)), size}
	}
	return centred(height, r.Height), centred(width, r.Width)
}

// A scratch is the memory that one image passes through.
type scratch struct {
	jpeg         baseline.Decoder
	decoded      []byte
	narrowed     []byte
	across, down simd.Filter
	heights      []float64
}

var scratches = sync.Pool{New: func() any { return new(scratch) }}

// Fit returns m resized, cropped and in r's channels. It may share m's memory.
func (r Recipe) Fit(m Image) (Image, error) {
	if m.Shape == r.Shape && r.Resize == 0 {
		return m, nil
	}
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	return s.follow(r, m)
}

// Load is Decode and then Fit, without the garbage of a full-sized image.
func (r Recipe) Load(file []byte) (Image, error) {
	s := scratches.Get().(*scratch)
	defer scratches.Put(s)
	m, err := s.decode(file, r.Backdrop, &s.decoded)
	if err != nil {
		return Image{}, err
	}
	return s.follow(r, m)
}

// follow returns an image that shares no memory with m.
func (s *scratch) follow(r Recipe, m Image) (Image, error) {
	if !m.Converts(r.Shape) {
		return Image{}, fmt.Errorf("an image of %d channels, where the model takes %d", m.Channels, r.Channels)
	}
	if m.Channels > r.Channels {
		m = m.grey()
	}
	out := newImage(Shape{r.Height, r.Width, m.Channels})
	switch down, across := r.windows(m.Shape); {
	case m.Shape == out.Shape && r.Resize == 0:
		copy(out.Pix, m.Pix)
	case r.Like != "":
		s.resizeLike(r.Like, out, m, r.kernel(), down, across)
	default:
		s.resize(out, m, r.kernel(), down, across)
	}
	if out.Channels < r.Channels {
		out = out.colour()
	}
	return out, nil
}

// Describe says in a few words what is done to an image.
func (r Recipe) Describe() string {
	steps := fmt.Sprintf("images stretched to %d×%d", r.Height, r.Width)
	switch {
	case r.Resize > 0 && r.Square:
		steps = fmt.Sprintf("images stretched to %d×%[1]d and cropped to %d×%d", r.Resize, r.Height, r.Width)
	case r.Resize > 0:
		steps = fmt.Sprintf("images scaled to a shorter side of %d and cropped to %d×%d", r.Resize, r.Height, r.Width)
	}
	mean, std := r.Moments()
	return fmt.Sprintf("%s, %s; mean %.4g, deviation %.4g", steps, cmp.Or(r.Filter, Bilinear), mean, std)
}

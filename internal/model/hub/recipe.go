package hub

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/pixels"
)

const processorFile = "preprocessor_config.json"

// Recipe gives how the model's images are prepared, or fs.ErrNotExist if no file says.
func (f Folder) Recipe() (pixels.Recipe, error) {
	c, err := f.config()
	if err != nil {
		return pixels.Recipe{}, err
	}
	if c.Pretrained != nil {
		return c.Pretrained.recipe()
	}
	p := processor{Resizes: true, Rescales: true, Normalises: true, Factor: 1.0 / 255}
	if found, err := f.decode(processorFile, &p); !found {
		return pixels.Recipe{}, cmp.Or(err, fs.ErrNotExist)
	}
	r, err := p.recipe()
	if err != nil {
		return r, fmt.Errorf("%s: %w", processorFile, err)
	}
	return r, nil
}

// timmRecipe is timm's pretrained_cfg.
type timmRecipe struct {
	Size      [3]int    `json:"input_size"`
	Filter    string    `json:"interpolation"`
	CropShare float64   `json:"crop_pct"`
	CropMode  string    `json:"crop_mode"`
	Mean      []float32 `json:"mean"`
	Std       []float32 `json:"std"`
}

const usualCropShare = 0.875

func (t timmRecipe) recipe() (pixels.Recipe, error) {
	r := pixels.Recipe{
		Shape:  pixels.Shape{Channels: t.Size[0], Height: t.Size[1], Width: t.Size[2]},
		Resize: int(float64(t.Size[1]) / cmp.Or(t.CropShare, usualCropShare)),
		Filter: cmp.Or(t.Filter, pixels.Bicubic), Mean: t.Mean, Std: t.Std, Like: pixels.Timm,
	}
	if r.Square = t.CropMode == "squash"; t.CropMode == "border" || r.Height != r.Width {
		return r, errors.New("its images are padded, or cropped to an oblong")
	}
	return r, nil
}

// A processor is transformers' preprocessor_config.json.
type processor struct {
	Class       string `json:"image_processor_type"`
	FormerClass string `json:"feature_extractor_type"`

	Resizes   bool    `json:"do_resize"`
	Size      sides   `json:"size"`
	Resample  *int    `json:"resample"`
	Crops     bool    `json:"do_center_crop"`
	Crop      sides   `json:"crop_size"`
	CropShare float64 `json:"crop_pct"`
	Pads      bool    `json:"do_pad"`
	Flips     bool    `json:"do_flip_channel_order"`

	Rescales   bool     `json:"do_rescale"`
	Factor     float64  `json:"rescale_factor"`
	Normalises bool     `json:"do_normalize"`
	Mean       channels `json:"image_mean"`
	Std        channels `json:"image_std"`
}

// sides are an object or, in older files, one number whose meaning depends on the class.
type sides struct {
	Height   int `json:"height"`
	Width    int `json:"width"`
	Shortest int `json:"shortest_edge"`
	Longest  int `json:"longest_edge"`
	number   int
}

func (s *sides) UnmarshalJSON(data []byte) error {
	type plain sides
	if json.Unmarshal(data, &s.number) == nil {
		return nil
	}
	return json.Unmarshal(data, (*plain)(s))
}

// channels are a number for each, or one for all.
type channels []float32

func (c *channels) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*[]float32)(c)) == nil {
		return nil
	}
	*c = make(channels, 1)
	return json.Unmarshal(data, &(*c)[0])
}

// filters are by Pillow's numbers.
var filters = map[int]string{0: "nearest", 1: "lanczos", 2: pixels.Bilinear, 3: pixels.Bicubic, 4: "box", 5: "hamming"}

func (p processor) is(classes ...string) bool {
	return slices.ContainsFunc(classes, func(class string) bool { return strings.HasPrefix(cmp.Or(p.Class, p.FormerClass), class) })
}

func (p processor) recipe() (pixels.Recipe, error) {
	r := pixels.Recipe{Shape: pixels.Shape{Channels: 3}, Filter: pixels.Bicubic, Like: pixels.Transformers}
	if p.Resample != nil {
		r.Filter = cmp.Or(filters[*p.Resample], "unknown")
	} else if p.is("ViT") || cmp.Or(p.Class, p.FormerClass) == "" {
		r.Filter = pixels.Bilinear
	}
	r.Mean, r.Std = p.moments()
	return r, p.setSizes(&r)
}

// moments are for values from 0 to 1, whatever the file scales them to.
func (p processor) moments() (mean, std []float32) {
	mean, std = []float32{0}, []float32{1}
	if p.Normalises {
		mean, std = slices.Clone(p.Mean), slices.Clone(p.Std)
	}
	if len(mean) == 0 || len(std) == 0 {
		mean, std = []float32{0.5}, []float32{0.5}
	}
	top := float32(255)
	if p.Rescales {
		top = float32(255 * p.Factor)
	}
	for _, values := range [][]float32{mean, std} {
		for i := range values {
			values[i] /= top
		}
	}
	return mean, std
}

func (p processor) setSizes(r *pixels.Recipe) error {
	// From this size on, ConvNeXt's processor stretches images.
	const uncropped = 384
	size := p.Size
	if p.is("ConvNext", "Bit", "CLIP") {
		size.Shortest = cmp.Or(size.Shortest, size.number)
	} else {
		size.Height, size.Width = cmp.Or(size.Height, size.number), cmp.Or(size.Width, size.number)
	}
	r.Height, r.Width = cmp.Or(p.Crop.Height, p.Crop.number), cmp.Or(p.Crop.Width, p.Crop.number)
	switch {
	case !p.Resizes || p.Pads || p.Flips || size.Longest > 0:
	case p.is("ConvNext") && size.Shortest > 0:
		if r.Height, r.Width = size.Shortest, size.Shortest; size.Shortest < uncropped {
			r.Resize = int(float64(size.Shortest) / cmp.Or(p.CropShare, usualCropShare))
		}
		return nil
	case !p.Crops && size.Height > 0:
		r.Height, r.Width = size.Height, size.Width
		return nil
	case p.Crops && size.Height == size.Width:
		r.Resize, r.Square = cmp.Or(size.Shortest, size.Height), size.Shortest == 0
		return nil
	}
	return errors.New("it does not bring images to one size by resizing and cropping")
}

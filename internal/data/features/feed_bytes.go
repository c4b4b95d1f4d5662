package features

import (
	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/nn"
)

// NewByteFeeder returns a feeder for a device, which takes images as bytes: a quarter as much to copy.
// Their tensors have only shapes, and [Feeder.Images] has the rest.
func (s *Spec) NewByteFeeder(a job.Augment) *Feeder {
	f := s.NewFeeder(a)
	for i, input := range f.inputs {
		if input.normaliser != nil {
			mean, std := input.Image.Recipe().Moments()
			f.images = append(f.images, nn.Images{Input: bit(f.width > 0) + i, Mean: mean, Std: std})
		}
	}
	return f
}

// Images returns those of the records that were last fed, if this is a feeder of bytes.
func (f *Feeder) Images() []nn.Images { return f.images }

func (f *Feeder) feedBytes(records [][]byte, seeds []uint64) {
	for i := range f.images {
		images := &f.images[i]
		input := f.inputs[images.Input-bit(f.width > 0)]
		shape := input.Image.Recipe().Shape
		images.Pixels = resize(images.Pixels, len(records)*shape.Size())
		for j, record := range records {
			f.view(seeds, j).Copy(images.Pixels[j*shape.Size():], record[input.offset:], shape)
		}
	}
}

// view gives how example i is augmented.
func (f *Feeder) view(seeds []uint64, i int) pixels.View {
	if seeds == nil || f.augment == (job.Augment{}) {
		return pixels.View{}
	}
	return pixels.RandomView(seeds[i], f.augment.Flip, max(f.augment.Crop, 0))
}

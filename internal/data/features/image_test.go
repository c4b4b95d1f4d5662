package features

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/draw"
	"image/png"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

func pngOf(t *testing.T, height, width int, c color.Color) []byte {
	t.Helper()
	var m draw.Image = image.NewRGBA(image.Rect(0, 0, width, height))
	if _, grey := c.(color.Gray); grey {
		m = image.NewGray(m.Bounds())
	}
	draw.Draw(m, m.Bounds(), image.NewUniform(c), image.Point{}, draw.Src)
	var file bytes.Buffer
	if err := png.Encode(&file, m); err != nil {
		t.Fatal(err)
	}
	return file.Bytes()
}

// folder makes a batch as the reader of class folders does.
func folder(classes []string, files ...[]byte) table.Batch {
	b := array.NewBinaryBuilder(memory.DefaultAllocator, arrow.BinaryTypes.Binary)
	b.AppendValues(files, nil)
	paths := generated("path", len(files), func(i int) any { return fmt.Sprint(i, ".png") })
	return batchOf(paths, cycled("label", len(files), classes...), testColumn{table.ImageField("image"), b.NewArray()})
}

// idx makes a batch of random images as the IDX reader does.
func idx(rows, classes, height, width, channels int) (table.Batch, []byte) {
	field := table.PixelsField("image", height, width, channels)
	pix := make([]byte, rows*height*width*channels)
	random := rand.New(rand.NewPCG(15, 16))
	for i := range pix {
		pix[i] = byte(random.IntN(80 * (1 + i%channels%3)))
	}
	b := array.NewBuilder(memory.DefaultAllocator, field.Type).(*array.FixedSizeListBuilder)
	b.AppendValues(slices.Repeat([]bool{true}, rows))
	b.ValueBuilder().(*array.Uint8Builder).AppendValues(pix, nil)
	return batchOf(generated("label", rows, func(i int) any { return i % classes }), testColumn{field, b.NewArray()}), pix
}

var ofImages = Options{Data: job.Data{Label: "label"}}

func TestImageShape(t *testing.T) {
	grey, red := pngOf(t, 20, 30, color.Gray{9}), pngOf(t, 20, 30, color.RGBA{200, 0, 0, 255})
	large := pngOf(t, 300, 400, color.Gray{9})
	for _, tc := range []struct {
		files   [][]byte
		options Options
		want    string
	}{
		{[][]byte{grey, grey, large}, Options{}, "20×30×1"},
		{[][]byte{grey, grey, red}, Options{}, "20×30×3"},
		{[][]byte{large, large, grey}, Options{}, "48×64×1"},
		{[][]byte{large, large}, Options{Data: job.Data{Image: job.Image{Height: 150}}}, "150×200×1"},
		{[][]byte{large, large}, Options{Data: job.Data{Image: job.Image{Width: 100, Channels: 3}}}, "75×100×3"},
		{[][]byte{red, red}, Options{Data: job.Data{Image: job.Image{Height: 8, Width: 8, Channels: 1}}}, "8×8×1"},
	} {
		tc.options.Label = "label"
		b := folder([]string{"a", "b"}, tc.files...)
		spec := specOf(t, tc.options, b)
		decisions, _ := spec.Describe()
		wantText(t, decisions, tc.want, `not used: "path"`)
		wantEqual(t, "rejects", encode(t, spec, b, Training).Rejects, "[]")
	}
}

func TestBrokenImageIsOneReject(t *testing.T) {
	good := func(v uint8) []byte { return pngOf(t, 2, 2, color.Gray{v}) }
	b := folder([]string{"10", "2", "NA"}, good(1), good(9)[:40], good(3), []byte("<html>"), nil, good(6))
	spec := specOf(t, ofImages, b)
	wantEqual(t, "classes", spec.Label.Classes, "[2 10 NA]")
	e := encode(t, spec, b, Training)
	wantEqual(t, "records", slices.Concat(e.Records...), "[1 1 1 1 3 3 3 3 6 6 6 6]")
	wantEqual(t, "classes kept and lost", fmt.Sprint(e.Targets, e.RejectedTargets), "[1 2 2] [0 1 0]")
	wantText(t, e.Rejects, "broken or unsupported png", "not a JPEG")

	lacking := encode(t, spec, folder([]string{"10"}, good(1)), Evaluating)
	wantEqual(t, "the class in a folder that lacks the others", lacking.Targets, "[1]")

	_, err := trySpec(ofImages, folder([]string{"a", "b"}, []byte("x"), []byte("y")))
	wantText(t, err, "none of the 2 images can be read")
}

func TestFilesAreNormalisedByASample(t *testing.T) {
	dark, light := pngOf(t, 2, 2, color.RGBA{0, 51, 0, 255}), pngOf(t, 2, 2, color.RGBA{0, 51, 255, 255})
	b := folder([]string{"a", "b"}, slices.Repeat([][]byte{dark, light}, 1000)...)
	spec := specOf(t, ofImages, b)
	m := spec.Columns[0].Image
	if m.Mean[0] != 0 || m.Mean[1] != 0.2 || math.Abs(float64(m.Mean[2])-0.5) > 0.2 || m.Scale[0] < 0.05 || m.Scale[2] < 0.45 {
		t.Errorf("mean %v, scale %v", m.Mean, m.Scale)
	}
	wantEqual(t, "scattered", scatteredSpec(t, ofImages, b, 1), jsonOf(t, spec))
}

func TestPixelsAreCopiedAndFedAsPlanes(t *testing.T) {
	const rows, area = 200, 4 * 5
	b, pix := idx(rows, 47, 4, 5, 3)
	spec := specOf(t, ofImages, b)
	wantEqual(t, "classes and inputs", fmt.Sprint(len(spec.Label.Classes), spec.Inputs()), "47 [{image.pixels [3 4 5] 0 0 [] 0 false false float32 0 0}]")
	e := encode(t, spec, b, Training)
	if !bytes.Equal(slices.Concat(e.Records...), pix) || !bytes.Equal(encode(t, spec, b.Keep([]int{7}), Training).Records[0], pix[7*3*area:][:3*area]) {
		t.Fatal("the records are not the pixels")
	}
	tensor, m := spec.NewFeeder(job.Augment{Flip: true, Crop: 2}).Feed(e.Records, nil)[0], spec.Columns[0].Image
	wantEqual(t, "shape", tensor.Shape, "[200 3 4 5]")
	for c := range 3 {
		var sum, squares float64
		for i := range rows * area {
			got := tensor.Floats[(i/area*3+c)*area+i%area]
			if want := (float32(pix[3*i+c])/255 - m.Mean[c]) / m.Scale[c]; got != want {
				t.Fatalf("pixel %d of channel %d is %v, want %v", i, c, got, want)
			}
			sum, squares = sum+float64(got), squares+float64(got*got)
		}
		if math.Abs(sum/rows/area) > 0.05 || math.Abs(squares/rows/area-1) > 0.05 {
			t.Errorf("channel %d has mean %v and mean square %v", c, sum/rows/area, squares/rows/area)
		}
	}
}

func TestPixelsOfAnotherShape(t *testing.T) {
	b, _ := idx(4, 2, 4, 4, 1)
	spec := specOf(t, ofImages, b)
	larger, _ := idx(4, 2, 9, 9, 3)
	wantEqual(t, "larger colour images", encode(t, spec, larger, Predicting).Rejects, "[]")
	spectral, _ := idx(4, 2, 4, 4, 5)
	wantText(t, encode(t, spec, spectral, Predicting).Rejects, "5 channels, where the model takes 1")
	wantEqual(t, "their own model", specOf(t, ofImages, spectral).Inputs(), "[{image.pixels [5 4 4] 0 0 [] 0 false false float32 0 0}]")
	_, err := trySpec(Options{Data: job.Data{Label: "label", Image: job.Image{Channels: 3}}}, spectral)
	wantText(t, err, "data.image.channels")
}

func TestAugmentationFollowsTheSeedAlone(t *testing.T) {
	b, _ := idx(3, 3, 6, 6, 1)
	spec := specOf(t, ofImages, b)
	r := encode(t, spec, b, Training).Records
	feeder := spec.NewFeeder(job.Augment{Flip: true, Crop: 2})
	records, seeds := [][]byte{r[0], r[1], r[2]}, []uint64{5, 6, 7}
	among := slices.Clone(feeder.Feed(records, seeds)[0].Floats[72:])
	wantEqual(t, "alone", feeder.Feed(r[2:], seeds[2:])[0].Floats, among)
	if slices.Equal(feeder.Feed(r[2:], seeds[:1])[0].Floats, among) {
		t.Error("another seed gave the same view")
	}
	if n := testing.AllocsPerRun(2, func() { feeder.Feed(records, seeds) }); n > 0 {
		t.Errorf("Feed allocates %v times", n)
	}
}

func BenchmarkFeedImages(b *testing.B) {
	batch, _ := idx(128, 10, 28, 28, 1)
	spec := specOf(b, ofImages, batch)
	records := encode(b, spec, batch, Training).Records
	seeds := make([]uint64, len(records))
	for i := range seeds {
		seeds[i] = uint64(i)
	}
	for _, a := range []job.Augment{{}, {Flip: true, Crop: 2}} {
		b.Run(fmt.Sprintf("%+v", a), func(b *testing.B) {
			feeder := spec.NewFeeder(a)
			for b.Loop() {
				feeder.Feed(records, seeds)
			}
		})
	}
}

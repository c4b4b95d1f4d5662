//go:build xla

// Command probe times one network on a device, for bench/gpu/run.py.
//
//	probe train|embed FOLDER DEVICE PRECISION SECONDS
//
// The folder has config.json, model.safetensors and batch.safetensors. It prints the examples
// a second, and then the first loss or the first number of the first embedding.
package main

import (
	"errors"
	"fmt"
	"log"
	"os"
	"path/filepath"
	"time"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
	"github.com/gradbeam/gradbeam/nn/xla"
)

type tensors = map[string]nn.Tensor

func must[T any](v T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return v
}

func main() {
	if len(os.Args) != 6 {
		log.Fatal("usage: probe train|embed FOLDER DEVICE PRECISION SECONDS")
	}
	trains, folder := os.Args[1] == "train", os.Args[2]
	batch := read(folder, "batch.safetensors")
	checkpoint := nn.Checkpoint{
		Config:  must(os.ReadFile(filepath.Join(folder, "config.json"))),
		Tensors: read(folder, "model.safetensors"), Classifies: trains,
	}
	if pixels, ok := batch["pixels"]; ok {
		checkpoint.Height, checkpoint.Width = pixels.Shape[1], pixels.Shape[2]
	}
	model := must(checkpoint.Model()).WithPrecision(must(nn.ParsePrecision(os.Args[4])))
	model = model.On(must(xla.Open(xla.Options{Device: os.Args[3]})))
	w := stopwatch{span: must(time.ParseDuration(os.Args[5] + "s"))}
	ex, work := examples(model, batch), embed
	if trains {
		work = train
	}
	if err := work(model, ex, &w); !errors.Is(err, errEnough) {
		log.Fatal(err)
	}
	fmt.Println(float64(ex.Inputs[0].Shape[0])*w.rate, w.first)
}

func read(folder, name string) tensors {
	all, _, err := safetensors.Unmarshal(must(os.ReadFile(filepath.Join(folder, name))))
	return must(all, err)
}

func examples(model *nn.Model, batch tensors) nn.Examples {
	ex := nn.Examples{Targets: batch["targets"].Floats}
	ex.Seeds = make([]uint64, len(ex.Targets))
	if pixels, ok := batch["pixels"]; ok {
		images := nn.Images{Mean: []float32{0, 0, 0}, Std: []float32{1, 1, 1}}
		for _, v := range pixels.Ints {
			images.Pixels = append(images.Pixels, byte(v))
		}
		ex.Images = []nn.Images{images}
		ex.Inputs = []nn.Tensor{{Shape: []int{pixels.Shape[0], 3, pixels.Shape[1], pixels.Shape[2]}}}
		return ex
	}
	for _, input := range model.Inputs() {
		ex.Inputs = append(ex.Inputs, batch[input.Name])
	}
	return ex
}

var errEnough = errors.New("enough")

// A stopwatch counts batches as run.py does: after some to warm up, and for a span.
type stopwatch struct {
	span    time.Duration
	batches int
	began   time.Time
	first   float64
	rate    float64
}

func (w *stopwatch) tick(result float64) error {
	const warmUp = 2
	switch w.batches++; {
	case w.batches == 1:
		w.first = result
	case w.batches == warmUp:
		w.began = time.Now()
	case time.Since(w.began) >= w.span:
		w.rate = float64(w.batches-warmUp) / time.Since(w.began).Seconds()
		return errEnough
	}
	return nil
}

func train(model *nn.Model, ex nn.Examples, w *stopwatch) error {
	opt := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
	if ex.Images != nil {
		opt = nn.Optimizer{Kind: nn.SGD, Momentum: 0.9}
	}
	return must(nn.NewTrainer(model, nn.Loss{})).Steps(opt, make([]float32, opt.Slots()*len(model.Weights())), nn.Course{
		First: 1, Count: 1 << 30,
		Next: func(int) (nn.Examples, float32, error) { return ex, 1e-4, nil },
		Done: func(_ int, lossSum float64) error { return w.tick(lossSum / float64(len(ex.Targets))) },
	})
}

func embed(model *nn.Model, ex nn.Examples, w *stopwatch) (err error) {
	for model = must(model.Embedding()); err == nil; {
		err = w.tick(float64(must(model.RunRows(ex.Inputs...))[0].Floats[0]))
	}
	return err
}

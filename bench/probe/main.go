// Command probe times gradbeam's kernels and networks for bench/run.
//
//	probe peak
//	probe gemm IN OUT
//	probe infer|step IN OUT MODEL PRECISION
//
// IN and OUT are safetensors files. For each line that it reads, it prints the seconds of one
// call, so that a peer can take turns with it. For peak it prints the GFLOP/s that all its
// threads reach on multiply-adds alone.
package main

import (
	"bufio"
	"errors"
	"fmt"
	"log"
	"os"
	"slices"
	"time"

	"github.com/gradbeam/gradbeam/kernels"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
)

type tensors = map[string]nn.Tensor

// A work is one call to time, which returns what the peer's result is compared with.
type work func() (nn.Tensor, error)

func main() {
	if len(os.Args) == 2 && os.Args[1] == "peak" {
		fmt.Println(peak(), kernels.Tier())
	} else if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(args []string) error {
	if len(args) < 3 {
		return errors.New("usage: probe peak | gemm IN OUT | infer|step IN OUT MODEL PRECISION")
	}
	data, err := os.ReadFile(args[1])
	if err != nil {
		return err
	}
	in, _, err := safetensors.Unmarshal(data)
	if err != nil {
		return err
	}
	call, err := prepare(args[0], in, args[3:])
	if err != nil {
		return err
	}
	result, err := call()
	if err != nil {
		return err
	}
	if data, err = safetensors.Marshal(tensors{"result": result}, nil); err != nil {
		return err
	}
	err = os.WriteFile(args[2], data, 0o644)
	for turns := bufio.NewScanner(os.Stdin); err == nil && turns.Scan(); {
		var seconds float64
		seconds, err = medianSeconds(call)
		fmt.Println(seconds)
	}
	return err
}

// medianSeconds measures as scripts/call.py does: for a tenth of a second.
func medianSeconds(call work) (float64, error) {
	var times []float64
	for start := time.Now(); time.Since(start) < time.Second/10; {
		before := time.Now()
		if _, err := call(); err != nil {
			return 0, err
		}
		times = append(times, time.Since(before).Seconds())
	}
	slices.Sort(times)
	return times[len(times)/2], nil
}

func prepare(kind string, in tensors, args []string) (work, error) {
	if kind == "gemm" {
		return gemm(in["a"], in["b"]), nil
	}
	if len(args) != 2 {
		return nil, fmt.Errorf("%s takes a model and a precision", kind)
	}
	precision, err := nn.ParsePrecision(args[1])
	if err != nil {
		return nil, err
	}
	data, err := os.ReadFile(args[0])
	if err != nil {
		return nil, err
	}
	model, _, err := nn.UnmarshalONNX(data)
	if err != nil {
		return nil, err
	}
	model = model.WithPrecision(precision).WithMask("attention_mask")
	var inputs []nn.Tensor
	for _, input := range model.Inputs() {
		inputs = append(inputs, in[input.Name])
	}
	if kind == "step" {
		return step(model, nn.Examples{Inputs: inputs, Targets: in["targets"].Floats})
	}
	return func() (nn.Tensor, error) {
		outputs, err := model.RunRows(inputs...)
		if err != nil {
			return nn.Tensor{}, err
		}
		return outputs[0], nil
	}, nil
}

func gemm(a, b nn.Tensor) work {
	m, k, n := a.Shape[0], a.Shape[1], b.Shape[1]
	c := nn.Tensor{Shape: []int{m, n}, Floats: make([]float32, m*n)}
	return func() (nn.Tensor, error) {
		kernels.Gemm(m, n, k, kernels.Matrix{Data: a.Floats, Stride: k}, kernels.Matrix{Data: b.Floats, Stride: n}, c.Floats, n, kernels.Epilogue{})
		return c, nil
	}
}

// step trains by SGD with momentum, and gives the loss before the step.
func step(model *nn.Model, batch nn.Examples) (work, error) {
	trainer, err := nn.NewTrainer(model, nn.Loss{Kind: nn.CrossEntropy})
	sgd := nn.Optimizer{Kind: nn.SGD, Momentum: 0.9}
	state, steps := make([]float32, sgd.Slots()*len(model.Weights())), 0
	return func() (nn.Tensor, error) {
		steps++
		loss, err := trainer.Step(batch, sgd, state, steps, 0.001)
		return nn.Tensor{Shape: []int{1}, Floats: []float32{float32(loss) / float32(len(batch.Targets))}}, err
	}, err
}

package nn_test

import (
	"fmt"
	"log"

	"github.com/gradbeam/gradbeam/nn"
)

// Example trains a model of exclusive or, saves it, and runs what it loads.
func Example() {
	b := nn.NewBuilder()
	hidden := b.Activate(b.Dense(b.Input("bits", nn.Float32, 2), 8), nn.Tanh)
	model, err := b.Model("logit", b.Dense(hidden, 1), 1)
	check(err)

	bits := nn.Tensor{Shape: []int{4, 2}, Floats: []float32{0, 0, 0, 1, 1, 0, 1, 1}}
	batch := nn.Examples{Inputs: []nn.Tensor{bits}, Targets: []float32{0, 1, 1, 0}}
	trainer, err := nn.NewTrainer(model, nn.Loss{Kind: nn.BinaryCrossEntropy})
	check(err)
	adam := nn.Optimizer{Kind: nn.AdamW, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}
	moments := make([]float32, adam.Slots()*len(model.Weights()))
	for step := range 200 {
		_, err := trainer.Step(batch, adam, moments, step+1, 0.05)
		check(err)
	}

	file, err := model.MarshalONNX(nil)
	check(err)
	loaded, _, err := nn.UnmarshalONNX(file)
	check(err)
	outputs, err := loaded.RunRows(bits)
	check(err)
	for _, logit := range outputs[0].Floats {
		fmt.Println(logit > 0)
	}
	// Output:
	// false
	// true
	// true
	// false
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

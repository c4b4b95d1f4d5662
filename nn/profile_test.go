package nn

import (
	"cmp"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/surgery"
)

var (
	profiledModel     = flag.String("model", "cnn", "for BenchmarkPlan: an ONNX file, mlp or cnn")
	profiledBatch     = flag.Int("batch", 16, "for BenchmarkPlan: the batch size")
	profiledSide      = flag.Int("length", 64, "for BenchmarkPlan: the size of other free axes")
	profiledPrecision = flag.String("precision", "", "for BenchmarkPlan: float32, bf16 or int8")
	profileTrains     = flag.Bool("train", false, "for BenchmarkPlan: take training steps")
)

// BenchmarkPlan runs a model, and prints each step of its plan with its shortest time.
//
//	go test ./nn -run '^$' -bench Plan -benchtime 5x -model resnet.onnx -batch 16 -train
func BenchmarkPlan(b *testing.B) {
	m := modelNamed(*profiledModel).WithPrecision(must(ParsePrecision(*profiledPrecision)))
	ex := randomExamples(fashionMLP(), *profiledBatch, 1)
	ex.Inputs = nil
	for _, x := range surgery.Samples(m.graph, *profiledBatch, *profiledSide) {
		copy(x.Floats, noise(1, 1, len(x.Floats)))
		copy(x.Ints, slices.Repeat([]int64{1}, len(x.Ints)))
		ex.Inputs = append(ex.Inputs, Tensor(x))
	}
	for i := range ex.Targets {
		ex.Targets[i] = float32(i % 2)
	}
	var p profile
	inputs := must(m.appendInputs(nil, ex.Inputs, nil))
	run := func() { must(m.plans.Run(plan.Env{Inputs: inputs, Watch: p.watch})) }
	if *profileTrains {
		trainer, state := must(NewTrainer(m, Loss{})), stateFor(m, adam)
		trainer.env.Watch = p.watch
		run = func() {
			must(trainer.Step(ex, adam, state, 1, 1e-5))
			p.record(plan.Step{Kernel: optimizerStep{}}, time.Since(p.lastEnded))
		}
	}
	for b.Loop() {
		p.next = 0
		run()
	}
	if err := p.print(); err != nil {
		b.Fatal(err)
	}
}

func modelNamed(name string) *Model {
	if build := map[string]func() *Model{"mlp": fashionMLP, "cnn": fashionCNN}[name]; build != nil {
		return build()
	}
	m, _, err := UnmarshalONNX(must(os.ReadFile(name)), ExternalFiles(func(file string) ([]byte, error) {
		return os.ReadFile(filepath.Join(filepath.Dir(name), file))
	}))
	return must(m, err)
}

type optimizerStep struct{ plan.View }

type profile struct {
	steps     []plan.Step
	times     []time.Duration
	next      int
	lastEnded time.Time
}

func (p *profile) watch(s plan.Step, run func()) {
	start := time.Now()
	run()
	p.record(s, time.Since(start))
	p.lastEnded = time.Now()
}

func (p *profile) record(s plan.Step, took time.Duration) {
	if p.next == len(p.steps) {
		p.steps, p.times = append(p.steps, s), append(p.times, took)
	}
	p.times[p.next] = min(p.times[p.next], took)
	p.next++
}

func (p *profile) print() error {
	w := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	var total time.Duration
	sums, counts := map[string]time.Duration{}, map[string]int{}
	fmt.Fprintln(w, "\nµs\tGFLOP/s\tkernel\tinputs\tresults\tnode")
	for i, s := range p.steps {
		name, took, rate := plan.Name(s.Kernel), p.times[i], ""
		if s.FLOPs > 0 {
			rate = fmt.Sprintf("%.0f", float64(s.FLOPs)/float64(max(took, 1)))
		}
		fmt.Fprintf(w, "%d\t%s\t%s\t%s\t%s\t%s\n", took.Microseconds(), rate, name, listShapes(s.In), listShapes(s.Out), s.Origin)
		name, _, _ = strings.Cut(name, " ")
		total, sums[name], counts[name] = total+took, sums[name]+took, counts[name]+1
	}
	fmt.Fprintln(w, "\nµs\tshare\tkernel\tsteps")
	for _, name := range slices.SortedFunc(maps.Keys(sums), func(a, b string) int { return cmp.Compare(sums[b], sums[a]) }) {
		fmt.Fprintf(w, "%d\t%.1f%%\t%s\t%d\n", sums[name].Microseconds(), 100*float64(sums[name])/float64(total), name, counts[name])
	}
	fmt.Fprintf(w, "%d\t\tall\t%d\n", total.Microseconds(), len(p.steps))
	return w.Flush()
}

// listShapes writes an input that is left out as a dash.
func listShapes(shapes [][]int) string {
	words := make([]string, len(shapes))
	for i, shape := range shapes {
		if words[i] = fmt.Sprint(shape); shape == nil {
			words[i] = "-"
		}
	}
	return strings.Join(words, "")
}

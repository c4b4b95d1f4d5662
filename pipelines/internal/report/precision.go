package report

import (
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/nn"
)

// fasterPrecision suggests one if a long run went mostly to a network in float32, and this CPU has one.
func (e exam) fasterPrecision() (sentence string, ok bool) {
	compute := e.split[trace.Compute]
	if compute < 0.6*e.split.total() || e.onIdle(compute) < 20*leastLoss {
		return "", false
	}
	if onDevice := e.split[trace.Copy] > 0; onDevice {
		return "", false
	}
	full := nn.FullPrecision.String()
	switch {
	case e.Training != nil:
		train := e.Training.Job.Train
		trainsNetwork := train.Optimizer != "" && (train.Precision == "" || train.Precision == full)
		return "On a CPU like this one, `--precision bf16` would train the network faster.", trainsNetwork && nn.BF16.Fast()
	case e.Scored != nil && e.Scored.LastRun.Precision == full:
		return "On a CPU like this one, `--precision int8` would run the network faster, with slightly different answers.", nn.Int8.Fast()
	}
	return "", false
}

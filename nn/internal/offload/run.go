package offload

import (
	"runtime"
	"slices"

	"github.com/gradbeam/gradbeam/nn/internal/hlo"
	"github.com/gradbeam/gradbeam/nn/internal/plan"
	"github.com/gradbeam/gradbeam/nn/internal/tensor"
)

// A run has the tensors of a program's slots, and moves each when the other side first needs it.
type run struct {
	*Runner
	*program
	batch  Batch
	host   []*tensor.Tensor
	device []hlo.Buffer
}

func (r *Runner) newRun(batch Batch) (*run, error) {
	p, err := r.programFor(batch)
	if err != nil {
		return nil, err
	}
	return &run{r, p, batch, make([]*tensor.Tensor, len(p.slots)), make([]hlo.Buffer, len(p.slots))}, nil
}

// Run is [plan.Cache.Run]. It also returns the sum of what the task's Loss gave.
func (r *Runner) Run(batch Batch) (outputs []tensor.Tensor, lossSum float64, err error) {
	defer runtime.KeepAlive(r.session)
	n, err := r.newRun(batch)
	if err != nil {
		return nil, 0, err
	}
	defer free(n.device)
	for _, s := range n.stages {
		if err := n.runStage(s); err != nil {
			return nil, 0, err
		}
	}
	for _, u := range n.outputs {
		t, err := n.onHost(u)
		if err != nil {
			return nil, 0, err
		}
		outputs = append(outputs, t.Clone())
	}
	lossSum, err = n.lossSum()
	return outputs, lossSum, err
}

func (n *run) runStage(s stage) error {
	for _, call := range s.calls {
		if err := n.callOnHost(call); err != nil {
			return err
		}
	}
	if s.executable == nil {
		return nil
	}
	if _, err := n.start(s, nil); err != nil {
		return err
	}
	return n.await(s)
}

// start has the device begin a stage's function, and returns what becomes of the held buffers.
func (n *run) start(s stage, held []hlo.Buffer) ([]hlo.Buffer, error) {
	arguments := slices.Clip(held)
	for _, i := range s.arguments {
		buffer, err := n.onDevice(i)
		if err != nil {
			return nil, err
		}
		arguments = append(arguments, buffer)
	}
	results, err := s.executable.Start(arguments)
	if err != nil {
		return nil, err
	}
	for j, i := range s.results {
		n.device[i] = results[len(held)+j]
	}
	return results[:len(held)], nil
}

// await returns what a stage's function has found wrong. It also takes the losses, so that the wait is no copy's.
func (n *run) await(s stage) error {
	if s.checks != nil {
		fault, err := n.onHost(use{slot: s.results[len(s.results)-1]})
		if err != nil {
			return err
		}
		if err := s.checks.Err(fault.Ints); err != nil {
			return err
		}
	}
	if slices.Contains(s.results, n.losses) {
		_, err := n.onHost(use{slot: n.losses})
		return err
	}
	return nil
}

func (n *run) lossSum() (sum float64, err error) {
	if n.losses == none {
		return 0, nil
	}
	losses, err := n.onHost(use{slot: n.losses})
	for _, loss := range losses.Floats {
		sum += float64(loss)
	}
	return sum, err
}

func (n *run) callOnHost(call hostCall) error {
	if call.duty == plan.TakeGradient {
		return n.handOver(call)
	}
	return n.runKernel(call)
}

// handOver puts the gradient of a dense weight in its place.
func (n *run) handOver(call hostCall) (err error) {
	if i := call.in[0].slot; i != none && n.device[i] != nil {
		err = n.download(n.device[i], n.batch.Gradient[call.offset:][:n.slots[i].Size()])
	} else {
		err = n.runKernel(call)
	}
	if err == nil && n.batch.Ready != nil {
		n.batch.Ready(call.offset)
	}
	return err
}

func (n *run) runKernel(call hostCall) error {
	empty := len(call.out) > 0
	for _, u := range call.out {
		n.host[u.slot] = new(tensor.New(n.slots[u.slot].DType, u.shape...))
		empty = empty && tensor.Size(u.shape) == 0
	}
	if empty {
		return nil
	}
	buffers := make([]*plan.Buffer, len(call.in)+len(call.out))
	for i, u := range slices.Concat(call.in, call.out) {
		if u.slot == none {
			continue
		}
		t, err := n.onHost(u)
		if err != nil {
			return err
		}
		buffers[i] = &plan.Buffer{Tensor: t}
	}
	return plan.RunOnce(call.kernel, call.origin, &n.batch.Env, buffers[:len(call.in)], buffers[len(call.in):])
}

func (n *run) onHost(u use) (t tensor.Tensor, err error) {
	switch s := n.slots[u.slot]; {
	case n.host[u.slot] != nil:
		t = *n.host[u.slot]
	case s.Size() == 0:
		t = tensor.New(s.DType, 0)
	case s.source == fromInput:
		t = n.batch.Inputs[s.index]
	case s.source == fromExtra:
		t = n.batch.Extra[s.index]
	case s.source == fromWeights:
		t.Floats = n.session.weights[s.index:][:s.Size()]
	case s.source == fromConstant:
		t = s.constant
	default:
		t = tensor.New(s.DType, s.Shape...)
		err = n.device[u.slot].Download(hlo.ArrayOf(t).Data)
		n.host[u.slot] = new(t)
	}
	t.Shape = u.shape
	return t, err
}

func (n *run) onDevice(i int) (buffer hlo.Buffer, err error) {
	s := n.slots[i]
	switch {
	case s.source == fromConstant:
		return s.buffer, nil
	case n.device[i] != nil:
	case s.source == fromImages:
		n.device[i], err = n.upload(hlo.Array{Type: s.stored(), Data: n.batch.Images[s.index].Pixels})
	default:
		t, _ := n.onHost(use{i, s.Shape}) // it is there already
		n.device[i], err = n.upload(hlo.ArrayOf(t))
	}
	return n.device[i], err
}

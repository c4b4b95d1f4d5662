package predictor

import (
	"cmp"
	"errors"
	"sync"
	"time"

	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/network"
	"github.com/gradbeam/gradbeam/nn"
)

// Precision gives that in which a network runs, and false for a model that has no choice of one.
func (p *Predictor) Precision() (precision nn.Precision, chosen bool) {
	return p.precision, p.Network != nil && !p.onEngine
}

// DeviceTime is [nn.Model.DeviceTime], for any model.
func (p *Predictor) DeviceTime() (compiling, copying time.Duration) {
	if !p.onDevice {
		return 0, 0
	}
	return p.view.DeviceTime()
}

// running returns the model on the device and in the precision that setup names.
func (p *Predictor) running(setup Setup) (*Predictor, error) {
	p.onEngine = backends.IsForeign(setup)
	precision, err := nn.ParsePrecision(setup.Precision)
	switch p.onDevice = backends.Compiles(setup.Backend()); {
	case err != nil || precision == nn.FullPrecision && !p.onDevice:
		return p, err
	case p.Network == nil && p.onDevice:
		return nil, errNoNetwork(nil)
	case p.Network == nil:
		return nil, errors.New("it is no network, so `predict.precision` does not apply")
	}
	device, err := backends.Device(setup.Backend(), 0)
	if err != nil {
		return nil, err
	}
	p.view = cmp.Or(p.view, p.Network).On(device)
	return p.in(precision), nil
}

// in returns a copy of a network's predictor with plans of its own.
func (p Predictor) in(precision nn.Precision) *Predictor {
	p.precision, p.view = precision, cmp.Or(p.view, p.Network).WithPrecision(precision)
	if scorer, ok := p.Scorer.(*network.Scorer); ok {
		scorer = scorer.Running(p.view)
		if p.Scorer = scorer; p.tensors != nil {
			p.tensors, p.widths = scorer, sync.OnceValues(p.measureTensors)
		}
		return &p
	}
	f := *p.foreign
	f.network = p.view
	f.probed = sync.OnceValues(f.probe)
	p.foreign = &f
	return &p
}

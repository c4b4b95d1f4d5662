package infer

import (
	"context"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/exec"
)

// Beam's Go emitters put their output in the window of the current element, or
// in FinishBundle in the global one. A DoFn that holds elements back to batch
// them would so move them to wrong windows, and grouping by window instead costs
// a shuffle. The emitter here, added through Beam's registry of emitters, gives
// each output the place that its input had, as Java's FinishBundle can.

// A held is an element that waits in a DoFn, with its place in the stream.
type held struct {
	element beam.X
	pane    beam.PaneInfo
	window  beam.Window
	time    beam.EventTime
}

// emitHeld emits a KV. Its first argument must be a held, whose element becomes
// the key. Being a named type, it replaces no emitter of anyone else's.
type emitHeld[V any] func(beam.X, V)

func registerEmitHeld[V any]() {
	exec.RegisterEmitter(reflect.TypeFor[emitHeld[V]](), func(next exec.ElementProcessor) exec.ReusableEmitter {
		return &heldEmitter[V]{next: next}
	})
}

type heldEmitter[V any] struct {
	next exec.ElementProcessor
	ctx  context.Context
}

func (e *heldEmitter[V]) Init(ctx context.Context, _ beam.PaneInfo, _ []beam.Window, _ beam.EventTime) error {
	e.ctx = ctx
	return nil
}

func (e *heldEmitter[V]) Value() any { return emitHeld[V](e.emit) }

func (e *heldEmitter[V]) emit(key beam.X, value V) {
	h := key.(held)
	output := &exec.FullValue{Elm: h.element, Elm2: value, Pane: h.pane, Windows: []beam.Window{h.window}, Timestamp: h.time}
	if err := e.next.ProcessElement(e.ctx, output); err != nil {
		panic(err) // as Beam's emitters do; the bundle recovers it and fails
	}
}

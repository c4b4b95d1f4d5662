package serve

import (
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/hub"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

// A refused file that seems unchanged is read again after so many looks: what
// it lacked, such as its external weights, may have come.
const looksBeforeRetry = 10

// A model is one version of what is served. It never changes.
type model struct {
	*predictor.Predictor
	predictor.Signature
	keep, inputs []string
	options      predictor.Options // which pass on no column
	schema       *arrow.Schema     // of the inputs, as text and image files
	image        string            // the first input that takes images, if any does
	check        *precisionCheck
}

func newModel(p *predictor.Predictor, o predictor.Options) (m *model, err error) {
	m = &model{Predictor: p, keep: o.Keep, inputs: o.Inputs, options: o}
	m.options.Keep, m.options.Inputs = []string{}, nil // each request is bound first, to its sources alone
	if m.Signature, err = p.Prepare(o); err != nil {
		return nil, err
	}
	m.check = &precisionCheck{sample: p.Compare(m.options)}
	fields := make([]arrow.Field, len(m.Inputs))
	for i, in := range slices.Backward(m.Inputs) {
		if fields[i] = textField(in.Name); in.Type == features.TypeImage {
			fields[i], m.image = table.ImageField(in.Name), in.Name
		}
	}
	m.schema = arrow.NewSchema(fields, nil)
	for _, name := range o.Keep {
		if in, ok := m.input(name); ok && in.Type == features.TypeImage {
			return nil, fmt.Errorf("cannot keep column %q: images are not sent back", name)
		}
	}
	return m, m.checkClashes(o.Keep)
}

func textField(name string) arrow.Field {
	return arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}
}

func (m *model) input(name string) (predictor.Input, bool) {
	if i, ok := table.FindColumn(m.schema, name); ok {
		return m.Inputs[i], true
	}
	return predictor.Input{}, false
}

func (m *model) inputNames() []string {
	return namesOf(m.Inputs, func(in predictor.Input) string { return in.Name })
}

func (m *model) outputNames() []string {
	return namesOf(m.Outputs, func(out predictor.Result) string { return out.Name })
}

func namesOf[T any](items []T, name func(T) string) []string {
	names := make([]string, len(items))
	for i, item := range items {
		names[i] = name(item)
	}
	return names
}

func someOf(names []string) string {
	const shown = 16
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

func (m *model) String() string {
	return fmt.Sprintf("version %s, from %s to %s", m.ID(), someOf(m.inputNames()), someOf(m.outputNames()))
}

func (m *model) checkClashes(passed []string) error {
	outputs := make(map[string]bool, len(m.Outputs))
	for _, out := range m.Outputs {
		outputs[fold(out.Name)] = true
	}
	for _, name := range passed {
		if outputs[fold(name)] {
			return badRequest("the column %q clashes with the model's output of that name; leave it out, or list the others with --keep", name)
		}
	}
	return nil
}

// nameOf is the name of a model's file or, for model.onnx, of its folder.
func nameOf(model string) string {
	if repository, _ := hub.Origin(model); repository != "" {
		return path.Base(repository)
	}
	name := storage.Base(model)
	if name == "model.onnx" {
		return storage.Base(storage.Dir(model))
	}
	if extension := path.Ext(name); strings.EqualFold(extension, ".onnx") {
		return strings.TrimSuffix(name, extension)
	}
	return name
}

// watch takes up each new model until ctx ends. Requests in hand finish on the old one.
func (s *Server) watch(ctx context.Context) {
	var refused storage.File
	var complaint string
	for looks, ticks := 0, time.Tick(s.config.Poll); ; looks++ {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		file, err := predictor.Locate(ctx, s.config.Model.Path)
		if err == nil && file.Size == refused.Size && file.ModTime.Equal(refused.ModTime) && looks%looksBeforeRetry != 0 {
			continue
		}
		if err == nil {
			err = s.reload(ctx)
		}
		switch refused = file; {
		case err == nil:
			refused, complaint = storage.File{}, ""
			s.metrics.stale.Set(0)
		case ctx.Err() == nil && err.Error() != complaint:
			complaint = err.Error()
			s.metrics.stale.Set(1)
			s.config.Notice("Warning: still serving version %s: %s", s.model.Load().ID(), complaint)
		}
	}
}

func (s *Server) reload(ctx context.Context) (err error) {
	defer recoverInto(&err)
	old := s.model.Load()
	loaded, err := s.config.Model.Load(ctx)
	if err != nil || loaded.ID() == old.ID() {
		return err
	}
	// A file that was cut off before its metadata looks like another program's.
	if old.Spec != nil && loaded.Spec == nil {
		return errors.New("the new model lacks gradbeam's preprocessing (if another program made it, restart the server)")
	}
	m, err := newModel(loaded, s.config.Options)
	if err != nil {
		return fmt.Errorf("the new model cannot be served: %w", err)
	}
	s.model.Store(m)
	s.metrics.swaps.Inc()
	s.config.Notice("Now serving %s", m)
	return nil
}

// recoverInto, deferred, keeps a panic outside a handler from ending the server.
func recoverInto(err *error) {
	if cause := recover(); cause != nil {
		*err = fmt.Errorf("panic: %v", cause)
	}
}

package nn

import (
	"errors"

	"github.com/gradbeam/gradbeam/nn/internal/onnx"
)

// MarshalONNX returns the model as an ONNX file, with metadata as its
// metadata_props. The same model and metadata give the same bytes.
func (m *Model) MarshalONNX(metadata map[string]string) ([]byte, error) {
	if m.unreadable != nil {
		return nil, m.unreadable
	}
	return onnx.Export(onnx.Model{Graph: m.graph, Weights: m.weights, Metadata: metadata})
}

// An ONNXOption changes how UnmarshalONNX reads a file.
type ONNXOption func(*onnxOptions)

type onnxOptions struct {
	read     func(name string) ([]byte, error)
	engine   Engine
	training bool
}

// ForTraining reads a network that is to learn as it would in the program that wrote it. The file may
// be in training mode, what it calls a buffer is [Frozen], and its scalars and small embeddings are [Dense].
func ForTraining() ONNXOption { return func(o *onnxOptions) { o.training = true } }

// ExternalFiles lets a model keep its weights in other files. UnmarshalONNX
// calls read once for each, with a slash-separated path relative to the model's
// folder. It refuses a path that leaves that folder before read sees it.
func ExternalFiles(read func(name string) ([]byte, error)) ONNXOption {
	return func(o *onnxOptions) { o.read = read }
}

// UnmarshalONNX reads an ONNX file, and returns its model and its metadata_props.
// It keeps no reference to data. An [UnsupportedError] lists all the operators
// and types that are not supported.
//
// A file from MarshalONNX gives a model with the same parameters, which runs
// and trains to the same bits. In any other, floating-point types become
// float32 and integer types int64.
func UnmarshalONNX(data []byte, opts ...ONNXOption) (*Model, map[string]string, error) {
	var o onnxOptions
	for _, opt := range opts {
		opt(&o)
	}
	if o.engine != nil {
		var err error
		if data, err = onnx.Unzipped(data); err != nil {
			return nil, nil, err
		}
	}
	read := onnx.Import
	if o.training {
		read = onnx.ImportForTraining
	}
	file, importErr := read(data, o.read)
	if unsupported, ok := errors.AsType[*onnx.UnsupportedError](importErr); ok {
		importErr = (*UnsupportedError)(unsupported)
	}
	err := importErr
	if err != nil && o.engine != nil {
		file, err = onnx.Outline(data)
	}
	if err != nil {
		return nil, nil, err
	}
	m, err := newModel(file.Graph, file.Weights)
	switch {
	case err != nil || o.engine == nil:
	case file.Wrapped:
		err = m.moveTo(o.engine)
	default:
		m.engine, m.unreadable = o.engine, importErr
		m.session, err = o.engine(data, o.read)
	}
	if err != nil {
		return nil, nil, err
	}
	return m, file.Metadata, nil
}

// UnsupportedError lists all that an ONNX file needs and this package lacks.
type UnsupportedError struct{ Operators, Types []string }

func (e *UnsupportedError) Error() string { return (*onnx.UnsupportedError)(e).Error() }

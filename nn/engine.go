package nn

// An Engine runs ONNX files in place of this package's kernels. It loads a file,
// whose external weights read gives, and returns a function like [Model.Run].
// Package onnxruntime has one.
type Engine func(file []byte, read func(name string) ([]byte, error)) (run func(inputs []Tensor) ([]Tensor, error), err error)

// RunOn makes the model run on engine, unless that is nil. The file may then
// have operators that this package lacks, but such a model can only be run.
func RunOn(engine Engine) ONNXOption {
	return func(o *onnxOptions) { o.engine = engine }
}

// moveTo has engine run m as this package would save it.
func (m *Model) moveTo(engine Engine) error {
	file, err := m.MarshalONNX(nil)
	if err != nil {
		return err
	}
	m.engine = engine
	m.session, err = engine(file, nil)
	return err
}

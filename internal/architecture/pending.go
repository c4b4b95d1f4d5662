package architecture

import (
	"errors"

	"github.com/gradbeam/gradbeam/nn"
)

func (d Design) Resolve(inputs []Input, rows int64) (Design, error) { return d, nil }
func (d Design) String() string                                     { return d.Preset }
func Build(d Design, inputs []Input, head Head, seed uint64) (*nn.Model, error) {
	return nil, errors.New("not written yet")
}

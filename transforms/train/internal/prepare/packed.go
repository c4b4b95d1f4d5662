package prepare

import (
	"errors"

	"github.com/gradbeam/gradbeam/internal/data/features"
)

// A packedProfile is encoded and decoded only when that is new work. That of a wide table takes
// seconds each way, and an engine codes an element at every step, also only to measure it.
type packedProfile struct {
	encoded []byte
	decoded *features.Profile
}

// open gives the profile of the training rows, which may then be changed.
func (p profile) open() (_ *features.Profile, err error) {
	if p.Failure != "" {
		return nil, errors.New(p.Failure)
	}
	packed := p.training
	if packed.decoded == nil {
		packed.decoded = new(features.Profile)
		err = packed.decoded.UnmarshalBinary(packed.encoded)
	}
	packed.encoded = nil
	return packed.decoded, err
}

// Buffers implements [coder.Bulky].
func (p *profile) Buffers() []*[]byte {
	own := new(packedProfile)
	if packed := p.training; packed != nil {
		var err error
		if packed.encoded == nil {
			packed.encoded, err = packed.decoded.MarshalBinary()
		}
		if err != nil {
			p.Failure = err.Error()
		}
		own.encoded = packed.encoded
	}
	p.training = own
	return []*[]byte{&own.encoded}
}

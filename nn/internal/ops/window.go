package ops

// Window says how a convolution or pooling slides over one or two spatial axes.
// Each slice has an entry an axis, or is nil for the default.
type Window struct {
	Strides   []int // default 1
	Dilations []int // default 1
	Pads      []int // before each axis, then after each; default 0
	AutoPad   AutoPad
}

// AutoPad replaces Pads with what makes each axis ceil(size/stride) long.
type AutoPad uint8

// Where AutoPad puts the odd one of its padding.
const (
	NoAutoPad AutoPad = iota
	SameUpper         // after
	SameLower         // before
)

// Package xla has devices for [nn.Model.On]: GPUs, and the CPU, driven by XLA through a PJRT plugin.
//
// It needs the build tag xla and no cgo, and makes a program dynamically linked. See docs/xla.md.
package xla

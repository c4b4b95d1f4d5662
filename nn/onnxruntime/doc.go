// Package onnxruntime runs models in ONNX Runtime's shared library, for operators
// that package nn lacks and for GPUs.
//
// It is empty without the build tag onnxruntime, since loading a library makes a
// binary dynamically linked. It needs no cgo. See docs/onnxruntime.md.
package onnxruntime

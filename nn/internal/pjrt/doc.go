// Package pjrt drives a plugin of XLA through PJRT's C API, with no cgo. It needs the build tag xla.
package pjrt

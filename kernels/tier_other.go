//go:build purego || !amd64

package kernels

func assemblyTiers() []*tier { return nil }

//go:build !unix

package storage

func mapMemory(Reader) (data []byte, release func(), ok bool) { return nil, nil, false }

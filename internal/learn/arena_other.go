//go:build !unix

package learn

func mapMemory(bytes int, _ bool) (data []byte, release func(), err error) {
	return make([]byte, bytes), func() {}, nil
}

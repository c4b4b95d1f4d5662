//go:build !unix

package mapped

func mapFile(string, int64) []byte { return nil }

func dropPages([]byte) {}

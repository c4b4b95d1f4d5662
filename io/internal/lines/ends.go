package lines

import (
	"bufio"
	"bytes"
)

// lineFeeder reads a lone CR as LF, which is how Hadoop and Spark end lines. No byte moves, so offsets hold.
type lineFeeder struct{ r *bufio.Reader }

func (f lineFeeder) Read(p []byte) (int, error) {
	n, err := f.r.Read(p)
	feedLines(p[:n])
	if n == 0 || p[n-1] != '\r' || err != nil {
		return n, err
	}
	next, err := f.r.Peek(1)
	if err == nil && next[0] != '\n' {
		p[n-1] = '\n'
	}
	return n, err
}

// feedLines turns into LF each CR that something other than LF follows.
func feedLines(text []byte) {
	for {
		at := bytes.IndexByte(text, '\r')
		if at < 0 || at == len(text)-1 {
			return
		}
		if text[at+1] != '\n' {
			text[at] = '\n'
		}
		text = text[at+1:]
	}
}

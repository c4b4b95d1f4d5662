package csvio

import (
	"bytes"
	"fmt"
)

// An outcome is what came of reading quoted text.
type outcome int

const (
	complete outcome = iota
	needsMore
	unpaired
)

// scanQuoted reads a record whose first line, which ends before buf[after],
// has a quote. It returns false if it needs more data.
//
// A quote in a quoted cell is doubled or, if that makes no sense of the record,
// follows a backslash, as Spark writes it. If neither does, only the first
// line is lost: a stray quote must not swallow the rows after it.
func (s *scanner) scanQuoted(after int) bool {
	data := s.buf[s.pos:]
	n, lines, result := s.unquote(data, false)
	if result == unpaired {
		n, lines, result = s.unquote(data, true)
	}
	switch {
	case result == needsMore:
		return false
	case len(s.cells) > maxColumns:
		s.err = &lineError{s.line, fmt.Sprintf("the record has more cells than the limit of %d", maxColumns)}
	case result == unpaired:
		n, lines, s.broken, s.cells = after-s.pos, 1, true, s.cells[:0]
	}
	s.text = s.unquoted
	s.pos += n
	s.lines += lines
	return true
}

// unquote copies the cells of the record at the start of data. It returns the
// bytes and lines that the record takes up.
func (s *scanner) unquote(data []byte, backslashes bool) (at int, lines int64, result outcome) {
	s.unquoted, s.cells, lines = s.unquoted[:0], s.cells[:0], 1
	for {
		from := len(s.unquoted)
		at = skipSpaces(data, at)
		if at < len(data) && data[at] == '"' {
			opened := at
			if at, result = s.copyQuoted(data, at+1, backslashes); result != complete {
				return 0, 0, result
			}
			lines += countLineEnds(data[opened:at])
			if s.Separator != ' ' {
				at = skipSpaces(data, at)
			}
		} else {
			at = s.copyPlain(data, at)
		}
		if at < len(data) && data[at] != s.Separator && !isLineEnd(data[at]) {
			return 0, 0, unpaired // text follows a closing quote
		}
		s.cells = append(s.cells, span{int32(from), int32(len(s.unquoted))})
		if len(s.cells) > maxColumns || lines > 1 && s.width > 0 && len(s.cells) > 2*s.width {
			return 0, 0, unpaired // stray quotes have joined many lines
		}
		if s.Separator == ' ' {
			if next := skipSpaces(data, at); next == len(data) || isLineEnd(data[next]) {
				at = next
			}
		}
		if at < len(data) && data[at] == s.Separator {
			at++
		} else if after, ok := lineEnd(data, at, s.eof); ok {
			return after, lines, complete
		} else {
			return 0, 0, needsMore
		}
	}
}

// copyPlain copies a cell that does not begin with a quote, and returns its end.
func (s *scanner) copyPlain(data []byte, from int) int {
	to := from
	for to < len(data) && data[to] != s.Separator && !isLineEnd(data[to]) {
		to++
	}
	s.unquoted = append(s.unquoted, data[from:to]...)
	return to
}

// copyQuoted copies a cell from after its opening quote, and returns the
// index after its closing one.
func (s *scanner) copyQuoted(data []byte, at int, backslashes bool) (int, outcome) {
	for {
		var i int
		if backslashes {
			i = bytes.IndexAny(data[at:], `"\`)
		} else {
			i = bytes.IndexByte(data[at:], '"')
		}
		if i < 0 && (s.eof || len(data) == maxRecordBytes) {
			return 0, unpaired
		}
		if i < 0 || at+i+1 == len(data) && !s.eof {
			return 0, needsMore
		}
		s.unquoted = append(s.unquoted, data[at:at+i]...)
		mark := data[at+i]
		at += i + 1
		switch {
		case mark == '"' && backslashes:
			return at, complete
		case at < len(data) && (data[at] == '"' || data[at] == mark): // an escape
			s.unquoted = append(s.unquoted, data[at])
			at++
		case mark == '"':
			return at, complete
		default:
			s.unquoted = append(s.unquoted, mark)
		}
	}
}

func isLineEnd(c byte) bool { return c == '\n' || c == '\r' }

func skipSpaces(data []byte, at int) int {
	for at < len(data) && data[at] == ' ' {
		at++
	}
	return at
}

func countLineEnds(text []byte) (n int64) {
	for i, c := range text {
		if c <= '\r' && (c == '\r' || c == '\n' && (i == 0 || text[i-1] != '\r')) {
			n++
		}
	}
	return n
}

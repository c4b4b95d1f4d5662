package csvio

import (
	"bytes"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const utf8BOM = "\xef\xbb\xbf"

// A charset is a file's encoding.
type charset struct {
	name string
	// decode is nil for UTF-8, which is read as it is and so can be split.
	decode encoding.Encoding
	// unproven says that the file begins with plain ASCII. A later record that
	// is not UTF-8 is then taken as Windows-1252 rather than rejected.
	unproven bool
}

// detectCharset judges a file by its first bytes.
func detectCharset(head []byte) charset {
	starts := func(mark string) bool { return bytes.HasPrefix(head, []byte(mark)) }
	switch {
	case starts(utf8BOM):
		return charset{name: "UTF-8"}
	case starts("\xff\xfe\x00\x00"), starts("\x00\x00\xfe\xff"):
		return charset{name: "UTF-32", decode: utf32.UTF32(utf32.LittleEndian, utf32.ExpectBOM)}
	case starts("\xff\xfe"), isBareUTF16(head, 1):
		return charset{name: "UTF-16", decode: unicode.UTF16(unicode.LittleEndian, unicode.UseBOM)}
	case starts("\xfe\xff"), isBareUTF16(head, 0):
		return charset{name: "UTF-16", decode: unicode.UTF16(unicode.BigEndian, unicode.UseBOM)}
	}
	valid, invalid := countNonASCII(head)
	if invalid > valid {
		return charset{name: "Windows-1252", decode: charmap.Windows1252}
	}
	return charset{name: "UTF-8", unproven: valid == 0}
}

// isBareUTF16 reports whether head looks like UTF-16 of mostly ASCII, whose
// high bytes are at even (0) or odd (1) offsets.
func isBareUTF16(head []byte, parity int) bool {
	head = head[:min(len(head), 4096)]
	ascii, others := 0, 0
	for i := 0; i+1 < len(head); i += 2 {
		switch high, low := head[i+parity], head[i+1-parity]; {
		case high == 0 && (low >= ' ' || low == '\t' || isLineEnd(low)):
			ascii++
		case low == 0:
			others++
		}
	}
	return ascii > len(head)/8 && others <= ascii/16
}

// countNonASCII counts the sequences in text that are, and are not, UTF-8.
func countNonASCII(text []byte) (valid, invalid int) {
	for i := 0; i < len(text); i++ {
		if text[i] < utf8.RuneSelf {
			continue
		}
		if _, size := utf8.DecodeRune(text[i:]); size > 1 {
			valid++
			i += size - 1
		} else if utf8.FullRune(text[i:]) {
			invalid++
		}
	}
	return valid, invalid
}

// isText reports whether a file that begins with head is text.
func isText(head []byte) bool {
	if decode := detectCharset(head).decode; decode != nil {
		head, _ = decode.NewDecoder().Bytes(head) // these decoders replace what they cannot decode
	}
	controls := 0
	for _, c := range head {
		if c < ' ' && c != hiveSeparator && c != '\t' && !isLineEnd(c) {
			controls++
		}
	}
	return controls <= 1+len(head)/50
}

// recodeWindows1252 turns the current record's cells into UTF-8.
func (s *scanner) recodeWindows1252() {
	var text []byte
	for i := range s.cells {
		from := len(text)
		for _, c := range s.cell(i) {
			text = utf8.AppendRune(text, charmap.Windows1252.DecodeByte(c))
		}
		s.cells[i] = span{int32(from), int32(len(text))}
	}
	s.text = text
}

// isUTF8 reports whether each cell of the current record is valid.
func (s *scanner) isUTF8() bool {
	if !utf8.Valid(s.text) {
		return false
	}
	// Unquoting puts cells end to end, which could join two halves of a letter.
	if len(s.unquoted) > 0 {
		for _, c := range s.cells {
			if c.from < c.to && !utf8.RuneStart(s.text[c.from]) {
				return false
			}
		}
	}
	return true
}

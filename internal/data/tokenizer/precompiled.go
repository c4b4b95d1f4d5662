package tokenizer

import (
	"encoding/binary"
	"errors"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A charsMap is SentencePiece's precompiled normaliser: a double-array trie from
// bytes to places in a list of replacements, each of which ends in a zero.
type charsMap struct {
	units        []uint32
	replacements string
}

// longCluster is the size in bytes from which a grapheme cluster is taken apart.
const longCluster = 6

func precompiled(data []byte) (step, error) {
	if len(data) == 0 {
		return chain(), nil
	}
	const unit = 4
	if len(data) < unit || int64(binary.LittleEndian.Uint32(data)) > int64(len(data)-unit) {
		return nil, errors.New("the tokenizer's precompiled_charsmap is cut short")
	}
	size := int(binary.LittleEndian.Uint32(data))
	m := &charsMap{make([]uint32, size/unit), string(data[unit+size:])}
	for i := range m.units {
		m.units[i] = binary.LittleEndian.Uint32(data[unit*(i+1):])
	}
	return m.normalise, nil
}

func (m *charsMap) normalise(t text) text {
	apart := 0 // bytes that are left of a cluster which goes character by character
	return t.rewritten(func(rest string) (int, string) {
		if apart <= 0 {
			cluster := firstCluster(rest)
			if replacement, ok := m.find(cluster); ok && len(cluster) < longCluster {
				return len(cluster), replacement
			}
			apart = len(cluster)
		}
		_, size := utf8.DecodeRuneInString(rest)
		apart -= size
		if replacement, ok := m.find(rest[:size]); ok {
			return size, replacement
		}
		return size, rest[:size]
	})
}

// firstCluster gives a character with its marks. Other grapheme clusters are long, and so taken apart anyway.
func firstCluster(s string) string {
	first, size := utf8.DecodeRuneInString(s)
	switch {
	case strings.HasPrefix(s, "\r\n"):
		return s[:2]
	case unicode.In(first, unicode.Cc, unicode.Cf, unicode.Zl, unicode.Zp) && !extends(first):
		return s[:size]
	}
	return s[:len(s)-len(strings.TrimLeftFunc(s[size:], extends))]
}

func extends(r rune) bool {
	const firstSkinTone, lastSkinTone = 0x1f3fb, 0x1f3ff
	marks := r >= utf8.RuneSelf && unicode.In(r, unicode.M, unicode.Other_Grapheme_Extend, unicode.Join_Control)
	return marks || firstSkinTone <= r && r <= lastSkinTone
}

// find gives the replacement of the shortest start of key that has one.
func (m *charsMap) find(key string) (replacement string, ok bool) {
	const leafBit, valueBits, labelBits = 1 << 8, 1<<31 - 1, 1<<31 | 0xff
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & (1 << 9) >> 6) }
	at := offset(m.unit(0))
	for i := 0; i < len(key) && key[i] != 0; i++ {
		at ^= uint32(key[i])
		unit := m.unit(at)
		if unit&labelBits != uint32(key[i]) {
			break
		}
		if at ^= offset(unit); unit&leafBit != 0 {
			start := min(int(m.unit(at)&valueBits), len(m.replacements))
			replacement, _, _ = strings.Cut(m.replacements[start:], "\x00")
			return replacement, true
		}
	}
	return "", false
}

func (m *charsMap) unit(at uint32) uint32 {
	if int64(at) >= int64(len(m.units)) {
		return 0
	}
	return m.units[at]
}

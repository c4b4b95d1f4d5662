package tokenizer

import (
	"cmp"
	"container/heap"
	"encoding/json"
	"fmt"
	"strings"
	"unicode/utf8"
)

// bytePairs is the BPE model.
type bytePairs struct {
	settings model
	ids      vocabulary
	merges   map[[2]int64]merge
}

// A merge makes one piece of two. The lowest rank goes first.
type merge struct {
	rank int
	id   int64
}

// A piecePair is written as a list or, in older files, with a space between.
type piecePair [2]string

func (p *piecePair) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(p))
	}
	err := json.Unmarshal(data, &p[0])
	p[0], p[1], _ = strings.Cut(p[0], " ")
	return err
}

func newBytePairs(m *model) (pieceModel, vocabulary, error) {
	ids, err := m.vocabulary()
	if err != nil {
		return nil, nil, err
	}
	b := &bytePairs{settings: *m, ids: ids, merges: make(map[[2]int64]merge, len(m.Merges))}
	b.settings.Vocabulary, b.settings.Merges = nil, nil
	for rank, pair := range m.Merges {
		left, hasLeft := ids[pair[0]]
		right, hasRight := ids[pair[1]]
		joined, hasJoined := ids[pair[0]+strings.TrimPrefix(pair[1], m.Prefix)]
		if !hasLeft || !hasRight || !hasJoined {
			return nil, nil, fmt.Errorf("the tokenizer's merge %.40q is not in its vocab", pair)
		}
		b.merges[[2]int64{left, right}] = merge{rank, joined}
	}
	return b, ids, nil
}

func (b *bytePairs) append(dst []Token, word string) []Token {
	if id, ok := b.ids[word]; ok && b.settings.IgnoreMerges {
		return append(dst, Token{ID: id, End: len(word)})
	}
	first := len(dst)
	dst = b.appendCharacters(dst, word)
	return dst[:first+b.join(dst[first:])]
}

func (b *bytePairs) appendCharacters(dst []Token, word string) []Token {
	unknown, hasUnknown := b.ids[b.settings.Unknown]
	for start := range word {
		_, size := utf8.DecodeRuneInString(word[start:])
		end := start + size
		piece := word[start:end]
		if start > 0 {
			piece = b.settings.Prefix + piece
		}
		if end == len(word) {
			piece += b.settings.Suffix
		}
		switch id, known := b.ids[piece]; {
		case known:
			dst = append(dst, Token{ID: id, Start: start, End: end})
		case b.settings.ByteFallback && b.ids.spells(piece):
			dst = b.ids.appendBytes(dst, piece, start, end)
		case !hasUnknown:
		case b.settings.FuseUnknown && start > 0 && dst[len(dst)-1].ID == unknown:
			dst[len(dst)-1].End = end
		default:
			dst = append(dst, Token{ID: unknown, Start: start, End: end})
		}
	}
	return dst
}

// join applies the merges, moves the pieces that are left to the front, and counts them.
func (b *bytePairs) join(pieces []Token) (count int) {
	const gone = -1
	before, after := make([]int, len(pieces)+1), make([]int, len(pieces))
	mergeAt := func(left int) (merge, bool) {
		if left < 0 || after[left] == len(pieces) {
			return merge{}, false
		}
		m, ok := b.merges[[2]int64{pieces[left].ID, pieces[after[left]].ID}]
		return m, ok
	}
	var queue candidates
	offer := func(left int) {
		if m, ok := mergeAt(left); ok {
			heap.Push(&queue, candidate{m.rank, left})
		}
	}
	for i := range pieces {
		before[i], after[i] = i-1, i+1
		offer(i)
	}
	for len(queue) > 0 {
		best := queue[0]
		heap.Pop(&queue)
		m, ok := mergeAt(best.left)
		if !ok || m.rank != best.rank { // one of the two has been merged since
			continue
		}
		left, right := best.left, after[best.left]
		pieces[left].ID, pieces[left].End, pieces[right].ID = m.id, pieces[right].End, gone
		after[left], before[after[right]] = after[right], left
		offer(before[left])
		offer(left)
	}
	for i := 0; i < len(pieces); i = after[i] {
		pieces[count] = pieces[i]
		count++
	}
	return count
}

// A candidate is a place where a merge applied when it was noted.
type candidate struct{ rank, left int }

type candidates []candidate

func (c candidates) Len() int      { return len(c) }
func (c candidates) Swap(i, j int) { c[i], c[j] = c[j], c[i] }
func (c *candidates) Push(x any)   { *c = append(*c, x.(candidate)) }

func (c candidates) Less(i, j int) bool {
	return cmp.Or(c[i].rank-c[j].rank, c[i].left-c[j].left) < 0
}

func (c *candidates) Pop() any {
	*c = (*c)[:len(*c)-1]
	return nil
}

package tokenizer

import "iter"

var uncased = (&normalizer{CleanText: true, Chinese: true, Lowercase: true}).bert()

// Words splits text as uncased BERT does before it looks for pieces: in lower
// case, without accents, with each punctuation mark and ideograph by itself.
func Words(s string) iter.Seq[string] {
	return func(yield func(string) bool) {
		splitByClass(uncased(text{s: s}), classifyBERT, func(word text) bool { return yield(word.s) })
	}
}

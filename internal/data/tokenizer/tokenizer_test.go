package tokenizer

import (
	"cmp"
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"
)

type reference struct {
	Tokenizer json.RawMessage
	Texts     []string
	IDs       [][]int64
	Offsets   [][][2]int
	Pairs     [][][2]int64 // ids and types, of each text with the next
}

// references reads what testdata/generate.py wrote.
func references(tb testing.TB, path string) map[string]reference {
	tb.Helper()
	data, err := os.ReadFile(cmp.Or(path, "testdata/cases.json"))
	if err != nil {
		tb.Fatal(err)
	}
	var all map[string]reference
	if err := json.Unmarshal(data, &all); err != nil || len(all) == 0 {
		tb.Fatalf("no cases: %v", err)
	}
	return all
}

func parse(tb testing.TB, data []byte) *Tokenizer {
	tb.Helper()
	tokenizer, err := Parse(data)
	if err != nil {
		tb.Fatal(err)
	}
	return tokenizer
}

func TestIDsMatchTheTokenizersLibrary(t *testing.T) {
	for name, want := range references(t, os.Getenv("GRADBEAM_TOKENIZER_CASES")) {
		t.Run(name, func(t *testing.T) {
			tokenizer := parse(t, want.Tokenizer)
			for i, text := range want.Texts {
				if got := tokenizer.Append([]int64{-1}, text, tokenizer.MaxLength()); got[0] != -1 || !slices.Equal(got[1:], want.IDs[i]) {
					t.Errorf("%+q: got %v, want %v", text, got[1:], want.IDs[i])
				}
			}
		})
	}
}

func TestOffsetsAndPairsMatchTheTokenizersLibrary(t *testing.T) {
	for name, want := range references(t, os.Getenv("GRADBEAM_TOKENIZER_CASES")) {
		t.Run(name, func(t *testing.T) {
			tokenizer := parse(t, want.Tokenizer)
			for i, text := range want.Texts {
				tokens, _ := tokenizer.Encode(Options{Limit: tokenizer.MaxLength(), Offsets: true}, text)
				if !slices.EqualFunc(tokens, want.Offsets[i], func(a Token, b [2]int) bool { return [2]int{a.Start, a.End} == b }) {
					t.Errorf("%+q: got %v, want the offsets %v", text, tokens, want.Offsets[i])
				}
			}
			for i, pair := range want.Pairs {
				tokens, _ := tokenizer.Encode(Options{Limit: 19}, want.Texts[i:i+2]...)
				if !slices.EqualFunc(tokens, pair, func(a Token, b [2]int64) bool { return [2]int64{a.ID, int64(a.Type)} == b }) {
					t.Errorf("%+q: got %v, want the ids and types %v", want.Texts[i:i+2], tokens, pair)
				}
			}
		})
	}
}

func TestPaddingAndLength(t *testing.T) {
	all := references(t, "")
	if tokenizer := parse(t, all["uncased"].Tokenizer); tokenizer.PadID() != 3 || tokenizer.MaxLength() != 24 {
		t.Errorf("pads with %d to %d, want 3 and 24", tokenizer.PadID(), tokenizer.MaxLength())
	}
	if got := parse(t, all["folded"].Tokenizer).MaxLength(); got != 512 {
		t.Errorf("without truncation the length is %d, want 512", got)
	}
}

func TestOtherKindsAreRefusedByName(t *testing.T) {
	good := string(references(t, "")["uncased"].Tokenizer)
	for _, tc := range []struct{ file, want string }{
		{`{"model": {"vocab": {}}}`, "model is WordLevel"},
		{`{"model": {"vocab": {}, "merges": ["a b"]}}`, "is not in its vocab"},
		{`{"model": {"vocab": [["a", 0]]}}`, "unk_id"},
		{`{"do_lower_case": true}`, "tokenizer_config.json is another file"},
		{"[PAD]\n[UNK]\n", "not a Hugging Face tokenizer.json"},
		{strings.Replace(good, "BertPreTokenizer", "UnicodeScripts", 1), "pre_tokenizer is UnicodeScripts"},
		{strings.Replace(good, "BertNormalizer", "Nmt", 1), "normalizer is Nmt"},
		{strings.Replace(good, "TemplateProcessing", "Other", 1), "post_processor is Other"},
		{strings.Replace(good, `"unk_token":"[UNK]"`, `"unk_token":"<unk>"`, 1), `"<unk>" is not in its vocab`},
		{strings.Replace(good, `"[PAD]":3`, `"[PAD]":-3`, 1), "an id that is not from 0"},
	} {
		if _, err := Parse([]byte(tc.file)); err == nil || !strings.Contains(err.Error(), tc.want) {
			t.Errorf("got %v, want %q", err, tc.want)
		}
	}
}

func FuzzTokenizer(f *testing.F) {
	for _, r := range references(f, "") {
		for _, text := range r.Texts[2:9] {
			f.Add([]byte(r.Tokenizer), text+"\xff", uint8(9))
		}
	}
	f.Fuzz(func(t *testing.T, file []byte, text string, limit uint8) {
		tokenizer, err := Parse(file)
		if err != nil {
			return
		}
		tokenizer.Encode(Options{Limit: int(limit), Offsets: true}, text, text)
		all, cut := tokenizer.Append(nil, text, 1<<30), tokenizer.Append(nil, text, int(limit))
		if want := max(min(len(all), int(limit)), len(tokenizer.frame.templates[0])-1); len(cut) != want {
			t.Fatalf("%d of %d ids are kept under a limit of %d", len(cut), len(all), limit)
		}
		if slices.ContainsFunc(all, func(id int64) bool { return id < 0 || id >= int64(tokenizer.Size()) }) {
			t.Fatalf("ids %v, in a vocabulary of %d", all, tokenizer.Size())
		}
	})
}

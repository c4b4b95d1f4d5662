package tokenizer

import "testing"

func TestPatternsKnowMoreThanASCII(t *testing.T) {
	const text = "né\u00a0\u3000٣\\s+"
	for regex, want := range map[string]string{
		`\s{2,}`: "né-٣\\s+", `\w+`: "-\u00a0\u3000-\\-+", `[^\w\s]+`: "né\u00a0\u3000٣-s-", `\S+`: "-\u00a0\u3000-",
		`[\s+]`: "né--٣\\s-", `\d`: "né\u00a0\u3000-\\s+", `\\s`: "né\u00a0\u3000٣-+",
	} {
		compiled, err := pattern{Regex: regex}.compile()
		if err != nil {
			t.Fatal(err)
		}
		if got := compiled.ReplaceAllString(text, "-"); got != want {
			t.Errorf("%s gives %q, want %q", regex, got, want)
		}
	}
}

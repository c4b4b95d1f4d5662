package tokenizer

import (
	"fmt"
	"regexp"
	"strings"
)

// A pattern is a string or a regular expression.
type pattern struct{ String, Regex string }

// Go's \s, \w and \d know only ASCII, so they are spelled out.
const (
	anySpace = `\s\v\x85\pZ`
	anyWord  = `\pL\pM\p{Nd}\p{Nl}\p{Pc}¹²³¼½¾`
)

var (
	escapeOrSet = regexp.MustCompile(`\\.|\[(\\.|[^\]\\])*\]`)
	inSet       = strings.NewReplacer(`\\`, `\\`, `\s`, anySpace, `\w`, anyWord, `\d`, `\p{Nd}`, `\D`, `\P{Nd}`)
	byItself    = strings.NewReplacer(
		`\s`, "["+anySpace+"]", `\S`, "[^"+anySpace+"]", `\w`, "["+anyWord+"]", `\W`, "[^"+anyWord+"]", `\d`, `\p{Nd}`, `\D`, `\P{Nd}`)
)

func (p pattern) compile() (*regexp.Regexp, error) {
	wide := escapeOrSet.ReplaceAllStringFunc(p.Regex, func(part string) string {
		if part[0] == '[' {
			return inSet.Replace(part)
		}
		return byItself.Replace(part)
	})
	compiled, err := regexp.Compile(regexp.QuoteMeta(p.String) + wide)
	if err != nil {
		return nil, unsupported("pattern", fmt.Sprintf("%q", p.Regex))
	}
	return compiled, nil
}

package where

import (
	"fmt"
	"regexp"
	"strings"
)

// Limits on a condition.
const (
	maxBytes = 1 << 20
	maxDepth = 100
)

var (
	tokenPattern = regexp.MustCompile(`^(?:'(?:[^']|'')*'|"(?:[^"]|"")*"|` + "`(?:[^`]|``)*`" +
		`|\d{4}-\d\d-\d\d(?:T[\d:.]+Z?)?|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\b|[\pL\pN_]+|<=|>=|<>|!=|==|[=<>(),.])`)
	bareValue = regexp.MustCompile(`^(?:\d{4}-\d\d-\d\d.*|[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?|(?i:true|false))$`)
	bareName  = regexp.MustCompile(`^[\pL\pN_]+$`)
)

// comparisons gives the orders of a cell and a value that each operator accepts.
var comparisons = map[string]orders{
	"=": equal, "==": equal, "!=": less | greater, "<>": less | greater,
	"<": less, "<=": less | equal, ">": greater, ">=": greater | equal,
}

// Parse reads a condition, for cells that are spelled as in table.Source. It gives nil for a blank one.
func Parse(text, decimal string, missing []string) (*Filter, error) {
	if len(text) > maxBytes {
		return nil, fmt.Errorf("`data.where` is longer than the limit of %d MiB", maxBytes>>20)
	}
	p := parser{rest: text, spelling: newSpelling(decimal, missing)}
	if p.advance(); p.token == "" && p.err == nil {
		return nil, nil
	}
	root := p.disjunction(0)
	if p.token != "" {
		p.fail("and, or, or the end")
	}
	if p.err != nil {
		return nil, p.err
	}
	return &Filter{root, p.tests}, nil
}

// A parser sees no more tokens after its first error.
type parser struct {
	token, rest string
	tests       []*test
	spelling    *spelling
	err         error
}

func (p *parser) advance() {
	p.rest = strings.TrimSpace(p.rest)
	p.token = tokenPattern.FindString(p.rest)
	if p.rest = p.rest[len(p.token):]; p.token == "" && p.rest != "" {
		p.fail("a name, a value in single quotes, or a comparison")
	}
}

func (p *parser) fail(expected string) {
	place := "at its end"
	if rest := p.token + p.rest; rest != "" {
		place = fmt.Sprintf("at %.30q", rest)
	}
	if p.err == nil {
		p.err = fmt.Errorf("`data.where` needs %s %s; write it like day >= '2026-03-01' and country in ('de', 'fr')", expected, place)
	}
	p.token, p.rest = "", ""
}

// take passes over a word or a sign, if it comes next.
func (p *parser) take(word string) bool {
	if !strings.EqualFold(p.token, word) {
		return false
	}
	p.advance()
	return true
}

func (p *parser) expect(word string) {
	if !p.take(word) {
		p.fail(fmt.Sprintf("%q", word))
	}
}

func (p *parser) disjunction(depth int) node {
	none := []node{p.conjunction(depth).not()}
	for p.take("or") {
		none = append(none, p.conjunction(depth).not())
	}
	return node{all: none}.not()
}

func (p *parser) conjunction(depth int) node {
	all := []node{p.term(depth)}
	for p.take("and") {
		all = append(all, p.term(depth))
	}
	return node{all: all}
}

func (p *parser) term(depth int) node {
	switch {
	case depth > maxDepth:
		p.fail(fmt.Sprintf("no more than %d levels", maxDepth))
		return node{}
	case p.take("not"):
		return p.term(depth + 1).not()
	case p.take("("):
		defer p.expect(")")
		return p.disjunction(depth + 1)
	case bareValue.MatchString(p.token) || strings.HasPrefix(p.token, "'"):
		v := p.value()
		accepts := p.comparison()
		return p.add(test{column: p.column(), accepts: accepts.mirrored(), values: []value{v}})
	}
	return p.predicate(p.column())
}

func (p *parser) predicate(column string) node {
	if comparisons[p.token] != 0 {
		return p.compare(column, p.comparison())
	}
	is := p.take("is")
	negated := p.take("not")
	var n node
	switch {
	case is:
		p.expect("null")
		n = p.add(test{column: column})
	case p.take("in"):
		p.expect("(")
		values := []value{p.value()}
		for p.take(",") {
			values = append(values, p.value())
		}
		p.expect(")")
		n = p.add(test{column: column, accepts: equal, values: values})
	case p.take("between"):
		from := p.compare(column, greater|equal)
		p.expect("and")
		n = node{all: []node{from, p.compare(column, less|equal)}}
	case p.take("like"):
		n = p.add(test{column: column, pattern: likePattern(p.value().text)})
	case negated:
		p.fail("in, between or like")
	default:
		n = p.add(test{column: column, accepts: equal, values: []value{newValue("true", false)}})
	}
	n.negated = negated
	return n
}

func (p *parser) comparison() orders {
	accepts := comparisons[p.token]
	if accepts == 0 {
		p.fail("a comparison")
	}
	p.advance()
	return accepts
}

func (p *parser) compare(column string, accepts orders) node {
	return p.add(test{column: column, accepts: accepts, values: []value{p.value()}})
}

func (p *parser) add(t test) node {
	t.spelling = p.spelling
	p.tests = append(p.tests, &t)
	return node{test: &t}
}

func (p *parser) column() string {
	var names []string
	for more := true; more; more = p.take(".") {
		name, quoted := unquote(p.token, "\"`")
		if !quoted && !bareName.MatchString(name) {
			p.fail("a column's name")
		}
		names = append(names, name)
		p.advance()
	}
	return strings.Join(names, ".")
}

func (p *parser) value() value {
	isTime := p.take("date") || p.take("timestamp")
	text, quoted := unquote(p.token, `'"`)
	v := newValue(text, quoted && !isTime)
	switch {
	case strings.EqualFold(p.token, "null"):
		p.fail("IS NULL or IS NOT NULL")
	case !quoted && !bareValue.MatchString(text):
		p.fail("a number, or text in single quotes,")
	case isTime && !v.isTime:
		p.fail("a date or a time")
	}
	p.advance()
	return v
}

func unquote(token, quotes string) (_ string, quoted bool) {
	if token == "" || !strings.Contains(quotes, token[:1]) {
		return token, false
	}
	return strings.ReplaceAll(token[1:len(token)-1], token[:1]+token[:1], token[:1]), true
}

var wildcards = strings.NewReplacer(`\\%`, "%", `\\_`, "_", "%", ".*", "_", ".")

func likePattern(text string) *regexp.Regexp {
	return regexp.MustCompile("(?s)^" + wildcards.Replace(regexp.QuoteMeta(strings.ToValidUTF8(text, "_"))) + "$")
}

package hiveio

import (
	"cmp"
	"fmt"
	"math/big"
	"net"
	"net/url"
	"regexp"
	"slices"
	"strings"
)

const defaultPort = "9083"

// An address is a hive:// path taken apart.
type address struct {
	server, database, table string
	filter                  []condition
}

// A condition compares a partition key with one value, or for = and != with any of several.
type condition struct {
	key, operator string
	values        []string
}

var (
	addressPattern = regexp.MustCompile(`^(?i:hive)://([^/?]+)/([^/?]+)/([^/?]+)(?:[/?](.*))?$`)
	// A condition, and what joins it to the next.
	conditionPattern = regexp.MustCompile(`^\s*(\w+)\s*(<=|>=|!=|<>|==|=|<|>)\s*(` + valuePattern + `(?:\s*,\s*` + valuePattern + `)*)(?:\s*[/&?]|\s+(?i:and)\s|\s*$)`)
	oneValue         = regexp.MustCompile(valuePattern)
)

const valuePattern = `(?:'[^']*'|"[^"]*"|[^\s/&?,'"<>=]+)`

func parseAddress(path string) (address, error) {
	m := addressPattern.FindStringSubmatch(path)
	if m == nil {
		return address{}, fmt.Errorf("%s names no table; write hive://HOST:PORT/DATABASE/TABLE", path)
	}
	a := address{server: m[1], database: m[2], table: m[3]}
	if _, _, err := net.SplitHostPort(a.server); err != nil {
		a.server += ":" + defaultPort
	}
	for rest := m[4]; rest != ""; {
		m := conditionPattern.FindStringSubmatch(rest)
		if m == nil {
			return address{}, fmt.Errorf("%s: cannot read the partition filter at %q; write it like ?day>=2026-03-01&country=de,fr", path, rest)
		}
		c := condition{key: strings.ToLower(m[1]), operator: cmp.Or(map[string]string{"==": "=", "<>": "!="}[m[2]], m[2])}
		for _, value := range oneValue.FindAllString(m[3], -1) {
			if value[0] == '\'' || value[0] == '"' {
				value = value[1 : len(value)-1]
			} else {
				value = unescape(value)
			}
			c.values = append(c.values, value)
		}
		if len(c.values) > 1 && !strings.HasSuffix("!=", c.operator) {
			return address{}, fmt.Errorf("%s: %s takes one value", path, c.operator)
		}
		a.filter, rest = append(a.filter, c), rest[len(m[0]):]
	}
	return a, nil
}

// TableName returns the names in a hive:// path.
func TableName(path string) (database, table string, ok bool) {
	a, err := parseAddress(path)
	return a.database, a.table, err == nil
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

const nullPartition = "__HIVE_DEFAULT_PARTITION__"

// holds compares as numbers if the key is numeric, and otherwise as text. As in
// SQL, a null is neither less than, more than nor unequal to anything.
func (c condition) holds(value string, numeric bool) bool {
	order := func(bound string) int {
		if x, y := decimal(value), decimal(bound); numeric && x != nil && y != nil {
			return x.Cmp(y)
		}
		return strings.Compare(value, bound)
	}
	listed := slices.ContainsFunc(c.values, func(bound string) bool { return order(bound) == 0 })
	switch {
	case c.operator == "=":
		return listed
	case value == nullPartition:
		return false
	case c.operator == "!=":
		return !listed
	case listed:
		return strings.HasSuffix(c.operator, "=")
	}
	return order(c.values[0]) < 0 == (c.operator[0] == '<')
}

// decimal returns nil for what is not a plain number.
func decimal(s string) *big.Rat {
	if strings.Trim(s, "+-.0123456789") != "" {
		return nil
	}
	x, _ := new(big.Rat).SetString(s)
	return x
}

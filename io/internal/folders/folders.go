// Package folders names and reads the key=value folders of partitions, as Hive and Spark do.
package folders

import (
	"fmt"
	"net/url"
	"strings"
)

const null = "__HIVE_DEFAULT_PARTITION__"

// Name returns the folder of the rows that have this value. An empty value is a null.
func Name(key, value string) string {
	if value == "" {
		value = null
	}
	return escape(key) + "=" + escape(value)
}

// Parse undoes [Name].
func Parse(folder string) (key, value string, ok bool) {
	key, value, ok = strings.Cut(folder, "=")
	if value == null {
		value = ""
	}
	return unescape(key), unescape(value), ok && key != ""
}

func escape(s string) string {
	var escaped strings.Builder
	for _, c := range []byte(s) {
		if c < ' ' || strings.IndexByte("\"#%'*/:=?\\\x7f{[]^", c) >= 0 {
			fmt.Fprintf(&escaped, "%%%02X", c)
		} else {
			escaped.WriteByte(c)
		}
	}
	return escaped.String()
}

func unescape(s string) string {
	if plain, err := url.PathUnescape(s); err == nil {
		return plain
	}
	return s
}

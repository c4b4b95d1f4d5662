package kerberos

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/jcmturner/gokrb5/v8/config"
)

var (
	directive    = regexp.MustCompile(`^(include|includedir)\s+([^=\s].*)$`)
	includedName = regexp.MustCompile(`^([\w-]+|[^.].*\.conf)$`)
)

// A profile gathers the lines of several files by section. The library reads one file, in which
// a section comes once and the last value counts. To MIT Kerberos the first does.
type profile struct {
	sections map[string][]string
	read     map[string]bool
}

// loadSettings reads a list of krb5.conf files, and those that they include.
func loadSettings(paths string) (*config.Config, error) {
	p := profile{map[string][]string{}, map[string]bool{}}
	for _, path := range filepath.SplitList(paths) {
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) && path != paths {
			continue
		}
		if err := p.add(path); err != nil {
			return nil, err
		}
	}
	text := slices.Concat([]string{"[libdefaults]", "dns_lookup_kdc = true"}, usableDefaults(p.sections["[libdefaults]"]))
	for _, name := range []string{"[realms]", "[domain_realm]"} {
		if lines := p.sections[name]; len(lines) > 0 {
			text = slices.Concat(text, []string{name}, lines)
		}
	}
	settings, err := config.NewFromString(strings.Join(text, "\n"))
	if settings == nil { // with settings, the error is only about directives that were ignored
		return nil, fmt.Errorf("%s: %w", paths, err)
	}
	return settings, nil
}

func (p profile) add(path string) error {
	if p.read[path] {
		return nil
	}
	p.read[path] = true
	text, err := os.ReadFile(path)
	section := ""
	for line := range strings.Lines(strings.TrimPrefix(string(text), "\ufeff")) {
		line = strings.TrimSpace(line)
		switch found := directive.FindStringSubmatch(line); {
		case line == "" || line[0] == '#' || line[0] == ';':
		case line[0] == '[':
			section = line[:strings.IndexByte(line, ']')+1]
		case found == nil:
			p.sections[section] = append(p.sections[section], line)
		case found[1] == "include":
			err = cmp.Or(err, p.add(found[2]))
		default:
			err = cmp.Or(err, p.addFolder(found[2]))
		}
	}
	return err
}

func (p profile) addFolder(dir string) error {
	entries, err := os.ReadDir(dir)
	for _, entry := range entries {
		if includedName.MatchString(entry.Name()) && !entry.IsDir() {
			err = cmp.Or(err, p.add(filepath.Join(dir, entry.Name())))
		}
	}
	return err
}

// usableDefaults puts the first values last. It leaves out blocks, which are for one realm,
// and dns_canonicalize_hostname, which the library does not act on and whose value "fallback" it refuses.
func usableDefaults(lines []string) (usable []string) {
	depth := 0
	for _, line := range lines {
		switch {
		case strings.HasSuffix(line, "{"):
			depth++
		case strings.HasPrefix(line, "}"):
			depth--
		case depth == 0 && !strings.HasPrefix(line, "dns_canonicalize_hostname"):
			usable = append(usable, line)
		}
	}
	slices.Reverse(usable)
	return usable
}

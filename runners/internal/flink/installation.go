package flink

import (
	"cmp"
	"context"
	_ "embed"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// versions are those that jars can be fetched for. The first is the default.
var versions = []string{"1.20", "2.0", "2.1"}

//go:embed pom.xml
var pom string

func classPath(ctx context.Context, jars, version string, notices io.Writer) (string, error) {
	version = cmp.Or(version, versions[0])
	if version == "2" { // what YAML makes of 2.0
		version = "2.0"
	}
	if jars == "" && !slices.Contains(versions, version) {
		return "", engine.Refusef("there are jars for Flink %s, but not %q: set the engine option version to one of those, or jars to a job server's jar",
			strings.Join(versions, ", "), version)
	}
	return jvm.ClassPath(ctx, jars, "flink-"+version, []byte(strings.ReplaceAll(pom, "FLINK_VERSION", version)), notices)
}

var versionPattern = regexp.MustCompile(`(\d+\.\d+)\.\d+`)

// minorVersion is 1.20 for a text with 1.20.3 in it, and empty for a build that names none.
func minorVersion(text string) string {
	if found := versionPattern.FindStringSubmatch(text); found != nil {
		return found[1]
	}
	return ""
}

// An installation is the Flink in FLINK_HOME.
type installation struct{ home, version string }

func findInstallation() (in installation, err error) {
	home := os.Getenv("FLINK_HOME")
	if in.home, err = filepath.Abs(home); err != nil {
		return in, err
	}
	for _, jar := range jvm.Jars(in.jars()) {
		if name := filepath.Base(jar); home != "" && strings.HasPrefix(name, "flink-dist") {
			in.version = minorVersion(name)
			return in, nil
		}
	}
	return in, engine.Refusef("FLINK_HOME is %q, which has no lib/flink-dist-*.jar: unpack a release of Flink on this machine, and point it there", home)
}

func (in installation) jars() string { return filepath.Join(in.home, "lib", "*") }

func (in installation) confDir() string {
	return cmp.Or(os.Getenv("FLINK_CONF_DIR"), filepath.Join(in.home, "conf"))
}

// Fetch gets the jars that jobs on a cluster of FLINK_HOME's version need, as a first job would.
func Fetch(ctx context.Context, onYARN bool, notices io.Writer) error {
	in, err := findInstallation()
	if err == nil {
		_, err = classPath(ctx, "", in.version, notices)
	}
	if err == nil && onYARN {
		_, err = hadoopClassPath(ctx, notices)
	}
	return err
}

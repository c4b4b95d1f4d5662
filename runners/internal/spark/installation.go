package spark

import (
	"bytes"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/magiconair/properties"

	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

var (
	//go:embed pom.xml
	pom string
	//go:embed beam.xml
	beamPom string
)

// withYARN turns pom into one that has Spark's scheduler for YARN too.
var withYARN = strings.NewReplacer("3.5.10", "3.5.9", "<artifactId>spark-core_2.12", "<artifactId>spark-yarn_2.12")

// scalaOf has the versions of Spark that Beam has a runner for, each with its Scala.
var scalaOf = map[string]string{"3": "2.12", "4": "2.13"}

var coreJar = regexp.MustCompile(`spark-core_(\d+\.\d+)-((\d+)\.\d+)[^/]*\.jar$`)

// An installation is the Spark in SPARK_HOME. The zero value stands for none.
type installation struct {
	home, major string
	defaults    map[string]string // from its spark-defaults.conf
}

func findInstallation() (in installation, err error) {
	if os.Getenv("SPARK_HOME") == "" {
		return in, nil
	}
	if in.home, err = filepath.Abs(os.Getenv("SPARK_HOME")); err != nil {
		return in, err
	}
	var found []string
	for _, jar := range jvm.Jars(in.jars()) {
		if match := coreJar.FindStringSubmatch(jar); match != nil {
			found = match
		}
	}
	if found == nil {
		return in, engine.Refusef("SPARK_HOME is %s, which has no jars/spark-core_*.jar: point it at a Spark installation, or unset it", in.home)
	}
	scala, version := found[1], found[2]
	if in.major = found[3]; scalaOf[in.major] != scala {
		return in, engine.Refusef("%s is Spark %s with Scala %s: gradbeam runs on Spark 3.5 with Scala 2.12, and on Spark 4", in.home, version, scala)
	}
	path := filepath.Join(cmp.Or(os.Getenv("SPARK_CONF_DIR"), filepath.Join(in.home, "conf")), "spark-defaults.conf")
	if _, err := os.Stat(path); err == nil {
		in.defaults, err = readDefaults(path)
		return in, err
	}
	return in, nil
}

func readDefaults(path string) (map[string]string, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text = bytes.ReplaceAll(text, []byte("\r\n"), []byte("\n")) // the parser continues no line that ends so
	file, err := (&properties.Loader{Encoding: properties.UTF8, DisableExpansion: true}).LoadBytes(text)
	if err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	defaults := file.Map()
	maps.DeleteFunc(defaults, func(name, _ string) bool { return !strings.HasPrefix(name, "spark.") })
	for name, value := range defaults {
		defaults[name] = strings.TrimSpace(value)
	}
	return defaults, nil
}

func (in installation) jars() string { return filepath.Join(in.home, "jars", "*") }

// fetch returns the class path of the given jars or, with none, of those that this machine lacks.
func (in installation) fetch(ctx context.Context, jars string, onYARN bool, notices io.Writer) (string, error) {
	name, text := "spark-3.5", pom
	if in.home != "" {
		name, text = "beam-for-spark-"+in.major, strings.ReplaceAll(beamPom, "SPARK_MAJOR", in.major)
	} else if onYARN {
		name, text = "spark-3.5-yarn", withYARN.Replace(pom)
	}
	return jvm.ClassPath(ctx, jars, name, []byte(text), notices)
}

// Fetch gets the jars that jobs on a cluster need, as a first job would.
func Fetch(ctx context.Context, onYARN bool, notices io.Writer) error {
	in, err := findInstallation()
	if err == nil {
		_, err = in.fetch(ctx, "", onYARN, notices)
	}
	return err
}

package cargo

import (
	"archive/zip"
	"bytes"
	"crypto/sha256"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/runners/internal/jvm"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

// Beam's portable runners need these classes, beside those that Flink and Spark have.
// That is 40 MB, and leaves out the Guava that clashes with Spark's.
var (
	needed = regexp.MustCompile(`^(org/apache/beam|org/joda/time|org/kohsuke/args4j|net/bytebuddy|(nonapi/)?io/github/classgraph|` +
		`com/fasterxml/jackson/(core|databind|annotation|datatype/jsr310)|io/opentelemetry/(api|context|common))/.*[^/]$`)
	connectors = regexp.MustCompile(`^org/apache/beam/sdk/(extensions|io/(aws2|azure|gcp|hdfs|kafka))/`)
)

const services = "META-INF/services/"

// Beam returns a jar of the classes on classPath that a cluster lacks, with gradbeam's own in place of some.
// With privateSockets, Beam's services there can be reached only by the engine's user.
func Beam(classPath string, privateSockets bool) (string, error) {
	sources := []*zip.Reader{inMemory(helpers.GuestJar()), inMemory(helpers.Jar())}
	for _, path := range jvm.Jars(classPath) {
		jar, err := zip.OpenReader(path)
		if err != nil {
			return "", fmt.Errorf("reading %s: %w", path, err)
		}
		defer jar.Close() //nolint:gocritic,errcheck // all are only read, and that below
		jar.File = slices.DeleteFunc(jar.File, func(f *zip.File) bool { return !isNeeded(f.Name) })
		sources = append(sources, &jar.Reader)
	}
	classes, lists := map[string]*zip.File{}, []*zip.File{}
	sum := sha256.New()
	fmt.Fprintln(sum, privateSockets)
	for _, source := range sources {
		for _, f := range source.File {
			fmt.Fprintln(sum, f.Name, f.CRC32)
			if strings.HasPrefix(f.Name, services) {
				lists = append(lists, f)
			} else if classes[f.Name] == nil {
				classes[f.Name] = f
			}
		}
	}
	// Flink puts the jars of a YARN session in the order of their names.
	return cached(fmt.Sprintf("0-beam-%.8x.jar", sum.Sum(nil)), func(jar *zip.Writer) error {
		for _, name := range slices.Sorted(maps.Keys(classes)) {
			if err := jar.Copy(classes[name]); err != nil {
				return err
			}
		}
		texts, err := mergeServices(lists, classes)
		if err != nil {
			return err
		}
		if privateSockets {
			texts["gradbeam/private-sockets"] = ""
		}
		return addTexts(jar, texts)
	})
}

func inMemory(jar []byte) *zip.Reader {
	r, _ := zip.NewReader(bytes.NewReader(jar), int64(len(jar))) // our own
	return r
}

func isNeeded(name string) bool {
	return needed.MatchString(name) && !connectors.MatchString(name) || strings.HasPrefix(name, services) && name != services
}

// mergeServices joins the lists that have the same name, less the classes that stay behind.
func mergeServices(lists []*zip.File, classes map[string]*zip.File) (map[string]string, error) {
	merged := map[string]string{}
	for _, list := range lists {
		text, err := fs.ReadFile(&zip.Reader{File: []*zip.File{list}}, list.Name)
		if err != nil {
			return nil, err
		}
		for class := range strings.FieldsSeq(string(text)) {
			if classes[strings.ReplaceAll(class, ".", "/")+".class"] != nil {
				merged[list.Name] += class + "\n"
			}
		}
	}
	return merged, nil
}

func addTexts(jar *zip.Writer, texts map[string]string) error {
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		w, err := jar.Create(name)
		if err != nil {
			return err
		}
		if _, err := io.WriteString(w, texts[name]); err != nil {
			return err
		}
	}
	return nil
}

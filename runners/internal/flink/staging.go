package flink

import (
	"archive/zip"
	"bytes"
	"embed"
	"errors"
	"os"
	"path/filepath"

	"github.com/gradbeam/gradbeam/runners/internal/jvm"
)

// Compiled by: javac --release 11 -proc:none -cp "JARS/*" OnlyThisJar.java
//
//go:embed OnlyThisJar.class
var detector embed.FS

// stageNothing keeps a job server from sending its 170 MB of jars with every job,
// which a cluster has already. Beam has no option for that but to name a class.
func stageNothing(c *jvm.Command, options map[string]any) {
	const jar = "detector.jar"
	options["pipeline_resources_detector_factory_class"] = "OnlyThisJar"
	c.OwnJar = jvm.Dir + "/" + jar
	c.Flags = append(c.Flags, "-Dgradbeam.jar="+c.OwnJar)
	prepare := c.Prepare
	c.Prepare = func(dir string) error {
		var data bytes.Buffer
		w := zip.NewWriter(&data)
		if err := errors.Join(w.AddFS(detector), w.Close(), prepare(dir)); err != nil {
			return err
		}
		return os.WriteFile(filepath.Join(dir, jar), data.Bytes(), 0o600)
	}
}

//go:build long

package formats

import (
	"path/filepath"
	"testing"

	"github.com/gradbeam/gradbeam/io/hiveio"
	. "github.com/gradbeam/gradbeam/io/internal/tabletest"
	"github.com/gradbeam/gradbeam/io/table"
)

// GRADBEAM_PYSPARK is a Python that has pyspark and numpy.
func TestSparkReadsOurParquet(t *testing.T) {
	python, dir, src := variable(t, "GRADBEAM_PYSPARK"), t.TempDir(), table.Source{Path: fixture("spark/parquet")}
	Check(t, convert(t, src, "parquet", filepath.Join(dir, "part-0.parquet")))
	d, err := table.Describe(t.Context(), src)
	Check(t, err)
	statement, err := hiveio.CreateStatement("default.copy", dir, "parquet", d.Schema)
	Check(t, err)
	run(t, python, "testdata/spark.py", "check", dir, statement)
}

//go:build long

package predictor

import (
	"os"
	"testing"
)

func TestRealModelsAnswerAsTheirLibrariesDo(t *testing.T) {
	dir := os.Getenv("GRADBEAM_HUB_CASES")
	if dir == "" {
		t.Skip("set GRADBEAM_HUB_CASES to a folder that testdata/references.py wrote")
	}
	compareWithReferences(t, dir)
}

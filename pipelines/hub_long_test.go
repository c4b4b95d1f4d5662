//go:build long

package pipelines_test

import (
	"os/exec"
	"path/filepath"
	"testing"
)

// Logistic regression on the frozen embeddings reaches 0.878.
func TestFineTuningMiniLMBeatsItsFrozenEmbeddings(t *testing.T) {
	data, test := fewQuestions(t)
	r := newTrial(t, data, "data.label=category", "model=hf://sentence-transformers/all-MiniLM-L6-v2").train()
	reaches(t, "accuracy", r.keepsAccuracyWhenRounded(test), 0.88, 1)
}

// keepsAccuracyWhenRounded gives the accuracy in float32.
func (r *trial) keepsAccuracyWhenRounded(test string) float64 {
	r.t.Helper()
	exact := r.figure("accuracy", test)
	for precision, most := range map[string]float64{"bf16": 0.002, "int8": 0.01} {
		reaches(r.t, "accuracy in "+precision, r.figureIn(precision, "accuracy", test), exact-most, exact+most)
	}
	return exact
}

func TestAntsAndBeesFromResNet18(t *testing.T) {
	dir := t.TempDir()
	noError(t, exec.Command("tar", "-xzf", filepath.Join(folderIn(t, "GRADBEAM_SHARED"), "data/ants-bees.tar.gz"), "-C", dir).Run())
	accuracy := func(model string) float64 {
		return newTrial(t, filepath.Join(dir, "ants/train"), "model="+model).train().figure("accuracy", filepath.Join(dir, "ants/val"))
	}
	reaches(t, "accuracy", accuracy("hf://timm/resnet18.a1_in1k"), 0.92, 1)
	reaches(t, "accuracy with BatchNorm folded", accuracy(filepath.Join(folderIn(t, "GRADBEAM_MODELS"), "resnet18/model.onnx")), 0.88, 1)
}

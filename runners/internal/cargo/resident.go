package cargo

import (
	"archive/zip"
	"crypto/sha256"
	"fmt"
	"path/filepath"

	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

// Resident returns a small jar with which a Flink cluster keeps the jar of [Beam] for the jobs that follow.
// It must also come first on the job server's class path. ResidentBeam.java says how it works.
func Resident(beam string) (string, error) {
	classes := helpers.ResidentJar()
	return cached(fmt.Sprintf("resident-%.8x-%s", sha256.Sum256(classes), filepath.Base(beam)), func(jar *zip.Writer) error {
		if err := jar.AddFS(inMemory(classes)); err != nil {
			return err
		}
		return addTexts(jar, map[string]string{"META-INF/MANIFEST.MF": "Manifest-Version: 1.0\nClass-Path: ../gradbeam-" + filepath.Base(beam) + "\n"})
	})
}

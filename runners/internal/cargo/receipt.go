package cargo

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// A Receipt says, to every process of this user, that some machines have been sent some jars.
type Receipt struct{ path string }

// ReceiptFor is for the machines so described, and one or more jars of this package.
func ReceiptFor(machines string, jars []string) Receipt {
	sum := sha256.Sum256(fmt.Appendln(nil, machines, jars))
	return Receipt{filepath.Join(filepath.Dir(jars[0]), fmt.Sprintf("sent-%.16x", sum))}
}

// Keep stores r. If it cannot, the machines get the jars again.
func (r Receipt) Keep() { _ = os.WriteFile(r.path, nil, 0o600) }

// Exists reports whether r has been kept.
func (r Receipt) Exists() bool {
	_, err := os.Stat(r.path)
	return err == nil
}

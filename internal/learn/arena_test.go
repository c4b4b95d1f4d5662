package learn

import (
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestAnArenaPastTheBudgetLiesInAFileThatLeavesNoName(t *testing.T) {
	folder := t.TempDir()
	t.Setenv("TMPDIR", filepath.Join(folder, "absent"))
	const taken, bytes = 1 << 60, 17 << 20
	arenaBytes.Add(taken)
	defer arenaBytes.Add(-taken)
	if _, err := NewArena(bytes, 1); !strings.Contains(fmt.Sprint(err), "TMPDIR") {
		t.Errorf("with no folder: %v", err)
	}
	t.Setenv("TMPDIR", folder)
	a, err := NewArena(bytes, 2)
	if err != nil {
		t.Fatal(err)
	}
	first, second := Take[byte](a, 3), Take[float32](a, bytes/4-1)
	first[2], second[0], second[len(second)-1] = 1, 2, 3
	if left, _ := os.ReadDir(folder); len(left) > 0 || first[2] != 1 || second[1] != 0 {
		t.Errorf("got %v and the files %v", first, left)
	}
	runtime.KeepAlive(a)
}

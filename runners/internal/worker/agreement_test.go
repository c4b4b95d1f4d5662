package worker

import (
	"errors"
	"fmt"
	"runtime"
	"testing"

	"github.com/gradbeam/gradbeam/internal/base/fault"
)

func TestWorkersAgreeOnTheLowestTier(t *testing.T) {
	for want, answers := range map[string][]string{
		"{avx512 map[a:2]} []": {"avx512 1 a", "avx512 2 a", "avx512 1 a", "avx512 1 b"},
		"{avx2 map[]} [b]":     {"avx512 1 a", "avx2 1 b", "avx512 1 c"},
		"{go map[]} [c]":       {"avx512 1 a", "avx2 1 b", "go 1 c"},
		"{go map[]} []":        {"neon 1 a", "avx2 1 b"},
	} {
		if got := fmt.Sprint(Agree(answers)); got != want {
			t.Errorf("%q gave %s, want %s", answers, got, want)
		}
	}
}

func TestAWorkerKeepsTheAgreementOrRefuses(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	t.Setenv("GRADBEAM_THREADS", "")
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(8))
	a := Agreement{"avx2", map[string]int{"shared": 4}}
	for _, c := range []struct {
		host, tier string
		cores      int
		want       string
	}{
		{"alone", "avx2", 8, "map[]"},
		{"alone", "avx512", 8, "map[GRADBEAM_KERNELS:avx2]"},
		{"shared", "avx2", 8, "map[GOMAXPROCS:2]"},
		{"shared", "avx2", 2, "map[GOMAXPROCS:1]"},
		{"shared", "avx2", 64, "map[GOMAXPROCS:8]"},
	} {
		if env, err := a.terms(c.host, c.tier, c.cores); fmt.Sprint(env) != c.want || err != nil {
			t.Errorf("%+v: got %v, %v", c, env, err)
		}
	}
	t.Setenv("GRADBEAM_THREADS", "3")
	if env, _ := a.terms("shared", "avx2", 8); len(env) > 0 {
		t.Errorf("with the threads given, got %v", env)
	}
	if _, err := a.terms("late", "go", 8); !errors.Is(err, fault.LowerTier) {
		t.Errorf("a lower tier gave %v", err)
	}
	if a.Lower(); a.Tier != "go" {
		t.Errorf("below avx2 is %s", a.Tier)
	}
}

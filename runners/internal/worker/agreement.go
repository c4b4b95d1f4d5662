package worker

import (
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/fault"
	"github.com/gradbeam/gradbeam/kernels"
)

const (
	agreementVariable = "GRADBEAM_AGREEMENT"
	kernelsVariable   = "GRADBEAM_KERNELS"
)

// An Agreement is what the workers of a cluster must know of each other.
type Agreement struct {
	// Tier is that of the kernels that all use, so that their results do not depend on who does what.
	Tier string
	// Sharing counts the worker processes on each host that has several.
	Sharing map[string]int `json:",omitempty"`
}

// Agree works an agreement out from the answers to a [Survey]. Lowered names the hosts that hold the others back.
func Agree(answers []string) (a Agreement, lowered []string) {
	a.Sharing = map[string]int{}
	hostsOf := map[string][]string{}
	for _, answer := range slices.Compact(slices.Sorted(slices.Values(answers))) {
		tier, rest, _ := strings.Cut(answer, " ")
		_, host, _ := strings.Cut(rest, " ")
		a.Tier = commonTier(a.Tier, tier)
		a.Sharing[host]++
		hostsOf[tier] = append(hostsOf[tier], host)
	}
	maps.DeleteFunc(a.Sharing, func(_ string, processes int) bool { return processes == 1 })
	if len(hostsOf) > 1 {
		lowered = slices.Compact(slices.Sorted(slices.Values(hostsOf[a.Tier])))
	}
	return a, lowered
}

// commonTier is the best that CPUs of both tiers can run.
func commonTier(a, b string) string {
	switch {
	case a == "" || a == b:
		return b
	case strings.HasPrefix(a, "avx") && strings.HasPrefix(b, "avx"):
		return "avx2"
	default:
		return "go"
	}
}

// Lower takes the next lower tier, after a worker that the survey missed has refused this one.
func (a *Agreement) Lower() {
	if a.Tier == "avx512" {
		a.Tier = "avx2"
	} else {
		a.Tier = "go"
	}
}

// AddTo returns the workers' variables with the agreement among them, if there is one.
func (a Agreement) AddTo(env map[string]string) map[string]string {
	if a.Tier == "" {
		return env
	}
	text, _ := json.Marshal(a) // plain data
	all := map[string]string{agreementVariable: string(text)}
	maps.Copy(all, env)
	return all
}

// terms returns the variables with which a worker keeps the agreement, or an error if it cannot.
func (a Agreement) terms(host, tier string, cores int) (map[string]string, error) {
	env := map[string]string{}
	if commonTier(a.Tier, tier) != a.Tier {
		return nil, fault.LowerTier.Wrap(fmt.Errorf("a worker on %s has %s kernels, and the others began with %s", host, tier, a.Tier))
	}
	if tier != a.Tier {
		env[kernelsVariable] = a.Tier
	}
	if sharers := a.Sharing[host]; sharers > 1 && os.Getenv("GOMAXPROCS") == "" && os.Getenv("GRADBEAM_THREADS") == "" {
		// A container's quota may be less still.
		env["GOMAXPROCS"] = strconv.Itoa(min(max(cores/sharers, 1), runtime.GOMAXPROCS(0)))
	}
	return env, nil
}

// keepAgreement starts this process over if its job's agreement asks for other kernels or fewer threads.
func keepAgreement() error {
	var a Agreement
	if json.Unmarshal([]byte(os.Getenv(agreementVariable)), &a) != nil {
		return nil //nolint:nilerr // the job has none
	}
	host, _ := os.Hostname() // as in the survey
	env, err := a.terms(host, kernels.Tier(), runtime.NumCPU())
	if err != nil {
		return err
	}
	return restartWith(env)
}

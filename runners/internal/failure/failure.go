// Package failure finds the cause of a failed job in what the engine reports:
// a worker's error inside the Go harness's wrapping, perhaps inside Java's.
package failure

import (
	"errors"
	"fmt"
	"path"
	"regexp"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/fault"
)

const maxEngineText = 400

var (
	bundleFailed = regexp.MustCompile(`process bundle failed for instruction \S+ using plan \S+ : |ProcessBundle failed: `)
	doFnFailed   = regexp.MustCompile(`DoFn\[UID:\d+, PID:[^\n]*\] failed:\n`)
	javaFrame    = regexp.MustCompile(`\n\s+at [\w$./<>@-]+\(|\n\s*\.\.\. \d+ more`)
	javaCause    = regexp.MustCompile(`(?m)^Caused by: (.*)$`)
	javaClass    = regexp.MustCompile(`^((\w+\.)+[\w$]+: )+`)
	hungUp       = regexp.MustCompile(`^CANCELLED: (client|call already) cancelled|^Process died with exit code`)
	noBeam       = regexp.MustCompile(`ClassNotFoundException: (org\.apache\.beam\.\S+)`)
	goFrame      = regexp.MustCompile(`(?m)^(\S+)\(.*\)\n\t(\S+:\d+)`)
)

// remedies are for troubles of a cluster that its own words do not explain.
var remedies = map[string]string{
	"compiled by a more recent version of the Java": "Beam needs Java 11 or later on the cluster's machines",
	"Insufficient number of network buffers":        "raise taskmanager.memory.network.min, or lower the engine option rounds_per_job",
	"Could not acquire the minimum required":        "the cluster has too few free slots: lower the parallelism",
	"local class incompatible":                      "the cluster is of another version than the driver: set SPARK_HOME or FLINK_HOME to a copy of the cluster's",
}

// ErrDoFn matches the failures that a DoFn caused.
var ErrDoFn = errors.New("a DoFn failed")

// ofKind is an error that also matches its kind.
type ofKind struct {
	error
	kind error
}

func (e ofKind) Unwrap() []error { return []error{e.error, e.kind} }

func doFnError(text string) error { return ofKind{fault.Decode(text), ErrDoFn} }

// Explain returns the cause of a job's failure, given the engine's error
// messages. A worker's error is preferred: the others tend to follow from it.
func Explain(messages ...string) error {
	for _, text := range messages {
		if at := bundleFailed.FindStringIndex(text); at != nil {
			return workerCause(text[at[1]:])
		}
	}
	if len(messages) == 0 {
		return errors.New("the job failed and the engine gave no reason; see its log")
	}
	if found := noBeam.FindStringSubmatch(messages[0]); found != nil {
		return ofKind{fmt.Errorf("the job failed: the cluster lacks Beam's class %s", found[1]), fault.AbsentBeam}
	}
	cause := engineCause(messages[0])
	if hungUp.MatchString(cause) {
		return fmt.Errorf("a worker process ended in the middle of the job: it was killed, or ran out of memory (%s)", cause)
	}
	for sign, remedy := range remedies {
		if strings.Contains(cause, sign) {
			return fmt.Errorf("the job failed: %s\n(%s)", cause, remedy)
		}
	}
	return fmt.Errorf("the job failed: %w", fault.Decode(cause))
}

func workerCause(text string) error {
	if at := javaFrame.FindStringIndex(text); at != nil {
		text = text[:at[0]]
	}
	if value, stack, ok := strings.Cut(text, "\nFull error:\n"); ok && strings.HasPrefix(value, "panic: ") {
		return doFnError(describePanic(strings.TrimPrefix(value, "panic: "), stack))
	}
	if doFnFailed.MatchString(text) {
		return doFnError(unwrap(text))
	}
	return fault.Decode(unwrap(text))
}

// unwrap drops Beam's wrapping: outer messages, and lines of context, which are indented.
func unwrap(text string) string {
	if all := doFnFailed.FindAllStringIndex(text, -1); all != nil {
		text = text[all[len(all)-1][1]:]
	}
	causes := strings.Split(text, "\n\tcaused by:\n")
	text = causes[len(causes)-1]
	for strings.HasPrefix(text, "\t") && strings.Contains(text, "\n") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return strings.TrimSpace(text)
}

// describePanic names the first frame below the panic that is not the runtime's.
func describePanic(value, stack string) string {
	_, below, _ := strings.Cut(stack, "\npanic(")
	for _, frame := range goFrame.FindAllStringSubmatch(below, -1) {
		function, place := frame[1], frame[2]
		switch {
		case strings.HasPrefix(function, "runtime."), strings.HasPrefix(function, "internal/"):
		case strings.HasPrefix(function, "github.com/apache/beam/sdks/"):
			// An emitter has no result, so it panics with the error of a later step.
			return unwrap(value)
		default:
			return fmt.Sprintf("panic in %s (%s): %s", path.Base(function), path.Base(place), unwrap(value))
		}
	}
	return "panic: " + unwrap(value)
}

// engineCause is the first line of an error, or of the last cause in a Java stack trace.
func engineCause(text string) string {
	if all := javaCause.FindAllStringSubmatch(text, -1); all != nil {
		text = all[len(all)-1][1]
	}
	text, _, _ = strings.Cut(strings.TrimSpace(text), "\n")
	text = javaClass.ReplaceAllString(text, "")
	if len(text) > maxEngineText {
		text = strings.ToValidUTF8(text[:maxEngineText], "") + "..."
	}
	return text
}

package beamlog

import (
	"bytes"
	"log"
	"log/slog"
	"strings"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/hooks"
	beam "github.com/apache/beam/sdks/v2/go/pkg/beam/log"
)

func TestOnlyBeamsOwnLoggingIsDiverted(t *testing.T) {
	var program, verbose bytes.Buffer
	log.SetOutput(&program)
	log.SetFlags(0)
	logEverything := func() {
		log.Print("plain")
		slog.With("n", 1).Info("structured")
		slog.Debug("below the level")
		beam.Warn(t.Context(), "from a DoFn")
		hooks.DeserializeHooksFromOptions(t.Context()) // warns that there are none
	}
	restore := Redirect(&verbose)
	logEverything()
	restore()
	logEverything()

	if want := strings.Repeat("plain\nINFO structured n=1\nWARN from a DoFn\n", 2); program.String() != want {
		t.Errorf("the program's log has %q", &program)
	}
	if got := verbose.String(); strings.Count(got, "\n") != 1 || !strings.Contains(got, "No hooks enabled") {
		t.Errorf("the verbose log has %q", got)
	}
}

package runfolder

import "github.com/gradbeam/gradbeam/internal/trace"

// TraceDir holds the run's trace.
func (f Folder) TraceDir() string { return f.path("trace") }

// Tracer records into the run's trace for as long as f's attempt may write. It is nil if tracing is off.
func (f Folder) Tracer() *trace.Tracer {
	if f.Untraced {
		return nil
	}
	return trace.For(f.TraceDir(), f.CheckClaim)
}

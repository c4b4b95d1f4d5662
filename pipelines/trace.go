package pipelines

import "context"

// beginTrace is called before each job. A command that is refused before its first leaves the trace alone.
func (d *driver) beginTrace() {
	if d.tracing == nil {
		d.tracing = d.lease.Attend()
	}
}

func (d *driver) endTrace(ctx context.Context) error {
	if d.tracing != nil {
		d.console.warnOfTrace(d.folder.FinishTrace(ctx, d.tracing))
	}
	return nil
}

func (c Console) warnOfTrace(err error) {
	if err != nil {
		c.warn("the trace is incomplete: " + err.Error())
	}
}

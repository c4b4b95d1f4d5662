package serve

import (
	"sync"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/table"
)

// A precisionCheck compares a model's first rows with float32, as the server has no data before them.
type precisionCheck struct {
	mu      sync.Mutex
	sample  *predictor.Comparison // nil once it is complete
	failure error
}

// checkPrecision adds b to the model's sample. If that shows a large difference, the server stops.
func (s *Server) checkPrecision(m *model, b table.Batch) error {
	c := m.check
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.sample == nil {
		return c.failure
	}
	if err := c.sample.Add(b); err != nil || c.sample.Wants() > 0 {
		return err
	}
	var line string
	line, c.failure = c.sample.Verdict()
	c.sample = nil
	if c.failure == nil {
		s.config.Notice("Precision: %s", line)
		return nil
	}
	select {
	case s.failed <- c.failure:
	default: // an earlier model has stopped it already
	}
	return c.failure
}

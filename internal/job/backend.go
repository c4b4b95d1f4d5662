package job

// A Backend says what does a network's arithmetic, and where.
type Backend struct {
	Engine, Device string
	MemoryShare    float64
}

// Backend gives that of training.
func (t Train) Backend() Backend { return Backend{t.Engine, t.Device, t.MemoryShare} }

// SetBackend changes it, as may be done while a run goes on.
func (t *Train) SetBackend(b Backend) {
	t.Engine, t.Device, t.MemoryShare = b.Engine, b.Device, b.MemoryShare
}

// Backend gives that of prediction.
func (p Predict) Backend() Backend { return Backend{p.Engine, p.Device, p.MemoryShare} }

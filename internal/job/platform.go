package job

// Platform says where the job runs.
type Platform struct {
	Runner      string            `json:"runner,omitempty"`
	Master      string            `json:"master,omitempty"`
	Endpoint    string            `json:"endpoint,omitempty"`
	Parallelism int               `json:"parallelism,omitempty"`
	Threads     int               `json:"threads,omitempty"`
	Engine      map[string]string `json:"engine,omitempty"`
	Env         map[string]string `json:"env,omitempty"`
	Peers       Peers             `json:"peers,omitzero"`
	KeepBlocks  bool              `json:"keep_blocks,omitempty"`
	Trace       *bool             `json:"trace,omitempty"`
	Retries     *int              `json:"retries,omitempty"`
	Timeout     int               `json:"timeout_seconds,omitempty"`
}

// Traced reports whether the job records a trace, as it does unless told not to.
func (p Platform) Traced() bool { return p.Trace == nil || *p.Trace }

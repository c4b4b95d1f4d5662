package pipelines

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/doctor"
)

// DoctorParams says what [Doctor] looks at, beside this machine.
type DoctorParams struct {
	// Job gives the platform and, if it has any, the data. If it names a runner, a job examines the workers.
	Job Job
	// Paths are files, folders, globs or Hive tables that should be there.
	Paths []string
	// Out is a run folder, new or not, that driver and workers should be able to write to.
	Out     string
	Console Console
}

// A Diagnosis is what [Doctor] found.
type Diagnosis struct {
	Driver Machine `json:"driver"`
	Checks []Check `json:"checks"`
	// Workers has the processes that took part in the job, by host.
	Workers []Worker `json:"workers"`
	// Healthy is set if all checks passed, those of the workers too.
	Healthy bool `json:"healthy"`
}

// A Machine is what one process finds around itself.
type Machine struct {
	Host    string `json:"host"`
	Process int    `json:"process"`
	// System is the operating system and architecture, such as linux/amd64.
	System string `json:"system"`
	CPU    string `json:"cpu"`
	// Features are those of the CPU that matter to arithmetic.
	Features   []string `json:"cpu_features"`
	KernelTier string   `json:"kernel_tier"`
	// FastPrecisions are those in which networks run faster here than in float32.
	FastPrecisions []string `json:"fast_precisions"`
	// Cores is how many the process may run on, and UsableCores what its cgroup's quota leaves of them.
	Cores       int `json:"cores"`
	UsableCores int `json:"usable_cores"`
	Threads     int `json:"threads"`
	// GFLOPS is measured on a float32 matrix product, with all Threads.
	GFLOPS float64 `json:"gflops"`
	// Java is its version, and empty if there is none.
	Java string `json:"java"`
}

// A Worker is a worker process, with its own checks of the paths.
type Worker struct {
	Machine
	Checks []Check `json:"checks"`
}

// A Check tells whether a path, job server or runner can be used.
type Check struct {
	Subject string `json:"subject"`
	OK      bool   `json:"ok"`
	Detail  string `json:"detail"`
}

// Doctor examines this machine, the stores and the engine. What is wrong with
// them is in the diagnosis: an error means that the question was wrong, or ctx ended.
func Doctor(ctx context.Context, p DoctorParams) (Diagnosis, error) {
	found, err := doctor.Examine(ctx, p.Job.settings, p.Paths, p.Out, console.Console(p.Console))
	d := Diagnosis{Driver: Machine(found.Driver), Checks: checksOf(found.Checks), Workers: []Worker{}, Healthy: found.Healthy}
	for _, w := range found.Workers {
		d.Workers = append(d.Workers, Worker{Machine(w.Machine), checksOf(w.Checks)})
	}
	return d, err
}

func checksOf(found []doctor.Check) []Check {
	checks := make([]Check, len(found))
	for i, c := range found {
		checks[i] = Check(c)
	}
	return checks
}

// String gives the diagnosis for people.
func (d Diagnosis) String() string {
	var w strings.Builder
	section := func(title string, m Machine, checks []Check) {
		fmt.Fprintln(&w, title)
		m.describe(&w)
		for _, c := range checks {
			verdict := "ok"
			if !c.OK {
				verdict = "FAILED"
			}
			fmt.Fprintf(&w, "  %-8s %s: %s\n", verdict, c.Subject, c.Detail)
		}
	}
	section("This machine, "+d.Driver.Host, d.Driver, d.Checks)
	for _, worker := range d.Workers {
		section(fmt.Sprintf("Worker %d on %s", worker.Process, worker.Host), worker.Machine, worker.Checks)
	}
	return strings.TrimSuffix(w.String(), "\n")
}

func (m Machine) describe(w *strings.Builder) {
	java := m.Java
	if java == "" {
		java = "none (only Flink and Spark need it)"
	}
	cores := fmt.Sprint(m.Cores)
	if m.UsableCores != m.Cores {
		cores = fmt.Sprintf("%d usable, of %d", m.UsableCores, m.Cores)
	}
	fmt.Fprintf(w, "  CPU      %s\n", strings.TrimSpace(fmt.Sprintf("%s (%s; %s)", m.CPU, m.System, strings.Join(m.Features, " "))))
	fmt.Fprintf(w, "  Cores    %s\n", cores)
	fmt.Fprintf(w, "  Kernels  %s, %.1f GFLOP/s on %s\n", m.KernelTier, m.GFLOPS, console.Count(int64(m.Threads), "thread"))
	fmt.Fprintf(w, "  Fast in  %s\n", cmp.Or(strings.Join(m.FastPrecisions, ", "), "float32 alone"))
	fmt.Fprintf(w, "  Java     %s\n", java)
}

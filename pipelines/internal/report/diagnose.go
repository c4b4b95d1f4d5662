package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/store/runfolder"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/report/page"
)

// A Kind names a finding.
type Kind string

// The kinds, which are also their titles.
const (
	NoBetter       Kind = "no better than guessing"
	InputBound     Kind = "input-bound"
	Straggler      Kind = "straggler"
	ShortRounds    Kind = "rounds too short"
	TooManyThreads Kind = "more threads than cores"
	Overfitting    Kind = "overfitting"
	Underfitted    Kind = "underfitted"
)

// A Finding is something that holds a run back. Backquotes mark settings.
type Finding struct {
	Kind             Kind
	Evidence, Remedy string
}

// Title is the kind with a capital.
func (f Finding) Title() string { return strings.ToUpper(string(f.Kind[:1])) + string(f.Kind[1:]) }

// A Diagnosis says where the time went, and what is worth changing.
type Diagnosis struct {
	Summary  string
	Findings []Finding
}

// An exam has what the rules share. They go by shares of the run and by
// comparisons within it, which other programs' load leaves much as they are.
type exam struct {
	Run
	split split
	// calm is the share of the time that its threads wanted a core in which they had one.
	calm float64
	// crowded is how many seconds of the run went to waiting for one.
	crowded float64
}

// onIdle estimates how long something would have taken on an idle machine. Load stretches work, and not a wait for a store.
func (e exam) onIdle(seconds float64) float64 { return max(seconds*e.calm, seconds-e.crowded) }

// leastLoss is the fewest seconds on an idle machine that are worth a finding.
const leastLoss = 0.5

// Diagnose examines the run so far.
func (r Run) Diagnose() (d Diagnosis) {
	e := exam{Run: r, split: splitOf(r.Trace), calm: 1}
	if used := r.Trace.Usage(); used.CPU > 0 {
		e.calm = used.CPU / (used.CPU + used.CPUWait)
	}
	for _, s := range r.Trace.Samples {
		e.crowded += min(s.CPUWait, (s.End-s.Start)*s.CPUWait/max(s.CPU+s.CPUWait, 1e-9))
	}
	d.Summary = strings.Join(append([]string{e.bottleneck()}, e.remarks()...), " ")
	// One reader that is slow makes a run look input-bound too.
	slowest := cmp.Or(e.slowWorker(), e.lateTask(), e.inputBound())
	for _, f := range []*Finding{e.noBetterThanGuessing(), e.tooManyThreads(), slowest, e.shortRounds(), e.overfitting(), e.underfitted()} {
		if f != nil {
			d.Findings = append(d.Findings, *f)
		}
	}
	return d
}

func (e exam) bottleneck() string {
	total, top := e.split.total(), e.split.largest()
	switch {
	case total == 0 && e.Unfinished:
		return "This run has no trace so far."
	case total == 0:
		return "This run has no trace, so nothing is known of where its time went."
	}
	return fmt.Sprintf("The largest part of the %s went to %s (%s).", page.Seconds(total), useLooks[top].name, page.Percent(e.split[top]/total))
}

// remarks are worth knowing, and are no fault of the run.
func (e exam) remarks() (sentences []string) {
	if e.Trace.Unread > 0 {
		sentences = append(sentences, fmt.Sprintf("The trace's files are damaged: %s could not be read.", console.Count(e.Trace.Unread, "line")))
	}
	if e.Training != nil && e.Training.Job.Train.Direct() && e.split.largest() == use(trace.Exchange) {
		sentences = append(sentences, "`train.compression`, a larger `train.batch_size` or `train.sync: rounds` would cut that.")
	}
	if sentence, ok := e.fasterPrecision(); ok {
		sentences = append(sentences, sentence)
	}
	if e.split.largest() == launching && e.onIdle(e.split[launching]) > 10*leastLoss {
		sentences = append(sentences, "That is an engine's fixed cost: so little work ends sooner with `--runner local`.")
	}
	if slices.ContainsFunc(e.Rounds, func(l runfolder.Line) bool { return l.Fallback }) {
		sentences = append(sentences, "In some rounds the workers could not reach each other, and fell back on `train.sync: rounds`.")
	}
	if e.calm < 0.5 && e.tooManyThreads() == nil {
		sentences = append(sentences, "Other programs kept the machine busy: the run's threads spent longer waiting than running.")
	}
	if shifted := e.shifted(); len(shifted) > 0 {
		sentences = append(sentences, fmt.Sprintf("The data has drifted since training, in %s.", console.Count(len(shifted), "column")))
	}
	return sentences
}

func (e exam) tooManyThreads() *Finding {
	for _, s := range e.Trace.Samples {
		if s.Threads > s.Cores && s.Cores > 0 && e.works(s.Process) {
			return &Finding{
				TooManyThreads,
				fmt.Sprintf("A worker process ran %d threads on %s, so they waited for each other.", s.Threads, console.Count(s.Cores, "core")),
				fmt.Sprintf("`--threads %d` (`platform.threads`), or leave it unset.", s.Cores),
			}
		}
	}
	processes, cores := e.mostSharedHost()
	if threads := e.Trace.Usage().Threads; processes > 1 && threads > 1 && processes*threads > cores {
		return &Finding{
			TooManyThreads,
			fmt.Sprintf("%d worker processes of %d threads each ran at once on a host with %s.", processes, threads, console.Count(cores, "core")),
			fmt.Sprintf("`--threads %d` (`platform.threads`), or fewer processes on each host.", max(1, cores/processes)),
		}
	}
	return nil
}

// works tells a worker's process from that of a driver, whose threads are idle.
func (e exam) works(process string) bool {
	return slices.ContainsFunc(e.Trace.Spans, func(s trace.Span) bool {
		return s.Stage != trace.Command && (s.Process == process || s.Process == "")
	})
}

// mostSharedHost finds the most processes that worked side by side on a host, for a good part of the run.
func (e exam) mostSharedHost() (processes, cores int) {
	hostOf := func(s trace.Span) string { return trace.Host(s.Process) }
	for _, spans := range inOrder(groupBy(e.Trace.Of(trace.Train, trace.Predict), hostOf)) {
		var apart float64
		for _, own := range groupBy(spans, func(s trace.Span) string { return s.Process }) {
			apart += trace.Covered(own)
		}
		// This is the mean number at work, rounded up from a third.
		n := int(apart/max(trace.Covered(spans), 1e-9) + 0.67)
		for _, s := range e.Trace.Samples {
			if n > processes && trace.Host(s.Process) == hostOf(spans[0]) {
				processes, cores = n, s.HostCores
			}
		}
	}
	return processes, cores
}

func (e exam) inputBound() *Finding {
	read, decode, prepared := e.split[trace.Read], e.split[trace.Decode], e.split[preparing]
	input, total := read+decode+prepared, e.split.total()
	// Early in a run, preparing is all that there has been.
	if e.Unfinished && e.Training != nil {
		input, total, prepared = read+decode, total-prepared, 0
	}
	if e.onIdle(input) < leastLoss || input < 0.6*(total-e.split[launching]) || input < 3*e.split[trace.Compute] {
		return nil
	}
	f := &Finding{Kind: InputBound, Evidence: fmt.Sprintf("%s of the run went to getting the rows ready, and %s to the model.",
		page.Percent(input/total), page.Percent(e.split[trace.Compute]/total))}
	source := trace.Sum(e.Trace.Of(trace.Survey, trace.Profile, trace.Encode, trace.Predict))
	fromSource := "keep the data near the workers, as Parquet or in several uncompressed files, and read it with more slots (`--parallelism`)"
	if source.Decode > source.Read {
		fromSource = "store images at the model's size, leave out columns that do not help (`--ignore` in training), or decode with more slots (`--parallelism`)"
	}
	switch {
	case e.Training == nil:
		f.Remedy = fromSource + "."
	case prepared > read+decode:
		f.Evidence += " Most of it was reading and decoding the source, before the first round."
		f.Remedy = fromSource + ". `platform.keep_blocks` saves that work for more epochs, and `--sample` cuts it for a trial."
	case read > decode:
		f.Evidence += " Workers waited for their blocks."
		f.Remedy = "put the run folder (`--out`) on a faster store, or raise `data.block_mb` for fewer, larger reads."
	default:
		f.Evidence += " Workers were busy turning stored rows into tensors."
		f.Remedy = "less `train.augment`, smaller images (`data.image.height` and `width`), or more `--workers`, which each decode their own rows."
	}
	return f
}

// fewRounds is as many as a run needs for checkpoints and for picking the best, with room to spare.
const fewRounds = 24

func (e exam) shortRounds() *Finding {
	if e.Training == nil {
		return nil
	}
	s, rounds := e.split, 0
	for _, round := range byRound(e.Trace.Of(trace.Train)) {
		if round[0].Rows > 0 {
			rounds += round[0].Tasks
		}
	}
	// Workers that exchange within a round do so however long it is.
	work := s[trace.Read] + s[trace.Decode] + s[trace.Compute] + s[trace.Validate]
	overhead, train := s[engine]+s[trace.Checkpoint], e.Training.Job.Train
	if train.Connects() || train.Sync == "" {
		work += s[trace.Exchange]
	} else {
		overhead += s[trace.Exchange]
	}
	// Rounds that the user did not ask for have to cost more before they are worth a word.
	times, least := 1.0, leastLoss/2
	if train.Rounds == 0 && train.Sync != job.SyncStep {
		times, least = 2, 10*leastLoss
	}
	if rounds <= fewRounds || overhead < times*work || e.onIdle(overhead) < least {
		return nil
	}
	n := float64(rounds)
	f := &Finding{
		Kind: ShortRounds,
		Evidence: fmt.Sprintf("Each of %d rounds held %s of work, and cost %s in the engine, exchange and checkpoints.",
			rounds, page.Seconds(work/n), page.Seconds(overhead/n)),
	}
	planned := n
	if done := e.epochsDone(); e.Unfinished && done > 0 {
		length, _ := e.Training.Job.Length()
		planned *= float64(length) / done
	}
	f.Remedy = fmt.Sprintf("fewer, longer rounds: `--set train.rounds=%d`.", max(fewRounds/2-1, int(planned*work/overhead/4)))
	switch {
	case train.Sync == job.SyncStep:
		f.Remedy = "`--set train.sync=allreduce` or `rounds`, which take many steps in a round, where `step` takes one."
	case train.Sync == job.SyncPeriodic: // where train.rounds counts the merges
		f.Remedy = "`--set train.sync=allreduce` with a low `train.rounds`, since `periodic` ends a round with every epoch."
	case train.Workers > 1 && !train.Direct() && train.Sync != "":
		f.Remedy += " Workers that meet less often may learn less; fewer `--workers` need fewer rounds."
	}
	return f
}

func (r Run) epochsDone() float64 {
	if len(r.Rounds) == 0 {
		return 0
	}
	return r.Rounds[len(r.Rounds)-1].Epoch
}

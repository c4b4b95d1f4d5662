package tune

import (
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/runfolder"
)

const (
	// Before this share of its epochs a trial's quality says little, and after that one stopping it saves little.
	earliestStop, latestStop = 0.3, 0.8
	leastPeers               = 3
	// A curve keeps one sample for each such share of the epochs.
	curveStep = 0.05
)

// Observe brings a trial of so many epochs up to date with its run's rounds.
func (r *Record) Observe(t *Trial, rounds []runfolder.Line, epochs int) {
	t.Progress, t.Validation, t.Curve = 0, nil, nil
	for _, round := range rounds {
		t.Progress = round.Epoch / float64(epochs)
		quality, measured := round.Validation[r.Metric]
		if !measured {
			continue
		}
		if r.badness(quality) < r.badnessOf(*t) {
			t.Validation = round.Validation
		}
		if n := len(t.Curve); n > 0 && math.Ceil(t.Curve[n-1].Progress/curveStep) == math.Ceil(t.Progress/curveStep) {
			t.Curve = t.Curve[:n-1]
		}
		t.Curve = append(t.Curve, Sample{t.Progress, t.Validation[r.Metric]})
	}
}

// Hopeless reports whether a running trial is so unlikely to win that it should be stopped.
func (r *Record) Hopeless(t Trial) bool {
	best, ok := r.Best()
	switch {
	case !ok || !*r.Job.Tune.EarlyStopping || t.Progress > latestStop:
		return false
	case r.seeksQuality():
		return r.lags(t, r.badnessOf(best))
	}
	return r.MeetsFloor(best) && r.cost(t) > r.cost(best) || r.lags(t, max(r.limit(), r.leastBadness()))
}

func (r *Record) leastBadness() float64 {
	least := math.Inf(1)
	for _, t := range r.In(Finished) {
		least = min(least, r.badnessOf(t))
	}
	return least
}

// lags reports whether t is behind most trials at the same progress, and would
// miss target even with the largest gain that a good trial made from there. The
// second condition spares high learning rates, which pay only as they fall.
func (r *Record) lags(t Trial, target float64) bool {
	if len(t.Curve) == 0 {
		return false
	}
	progress, now := t.Curve[len(t.Curve)-1].Progress, r.badnessOf(t)
	var peers []float64
	for _, other := range r.In(Finished, Stopped) {
		if then, ok := r.badnessAt(other, progress); ok {
			peers = append(peers, then)
		}
	}
	gains := r.gainsFrom(progress)
	return progress >= earliestStop && len(peers) >= leastPeers && len(gains) > 0 && now > median(peers) && now-slices.Max(gains) > target
}

func (r *Record) badnessAt(t Trial, progress float64) (badness float64, ok bool) {
	for _, s := range t.Curve {
		if s.Progress <= progress+1e-6 {
			badness, ok = r.badness(s.Quality), true
		}
	}
	return badness, ok && t.Progress >= progress
}

// gainsFrom lists what each of the better half of the finished trials gained from that progress on.
func (r *Record) gainsFrom(progress float64) (gains []float64) {
	finished := r.In(Finished)
	finals := make([]float64, len(finished))
	for i, t := range finished {
		finals[i] = r.badnessOf(t)
	}
	middle := median(finals)
	for i, t := range finished {
		if then, ok := r.badnessAt(t, progress); ok && finals[i] <= middle {
			gains = append(gains, then-finals[i])
		}
	}
	return gains
}

// median is 0 for no values.
func median(values []float64) float64 {
	sorted, n := slices.Sorted(slices.Values(values)), len(values)
	if n == 0 {
		return 0
	}
	return (sorted[(n-1)/2] + sorted[n/2]) / 2
}

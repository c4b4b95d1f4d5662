package metrics

import (
	"maps"
	"math"
	"slices"
)

const (
	classify   = "classify"
	regress    = "regress"
	cluster    = "cluster"
	multilabel = "multilabel"
	anomaly    = "anomaly"
)

// A Report holds a model's figures on labelled rows. As JSON it is the object
// that `gradbeam evaluate --json` prints. A figure is nil where it does not
// apply to the task or is undefined on these rows, and is otherwise finite.
type Report struct {
	// Task is "classify", "regress", "multilabel", "cluster" or "anomaly". A model with several targets has none.
	Task string `json:"task,omitempty"`
	// Rows were scored and Rejects were not.
	Rows    int64 `json:"rows"`
	Rejects int64 `json:"rejects"`
	// NonFinite counts the Rows for which the model gave NaN or infinity. If
	// there are any, the report has no figures.
	NonFinite int64 `json:"non_finite,omitempty"`
	// Weighted says that the figures use the rows' sample weights.
	Weighted bool `json:"weighted,omitempty"`

	Accuracy *float64 `json:"accuracy,omitempty"`
	Loss     *float64 `json:"loss,omitempty"`
	AUC      *float64 `json:"auc,omitempty"`
	PRAUC    *float64 `json:"pr_auc,omitempty"`
	RMSE     *float64 `json:"rmse,omitempty"`
	MAE      *float64 `json:"mae,omitempty"`
	R2       *float64 `json:"r2,omitempty"`
	// F1 counts all of the rows' tags together, and MacroF1 is the mean over the tags.
	F1      *float64 `json:"f1,omitempty"`
	MacroF1 *float64 `json:"macro_f1,omitempty"`
	// Pinball is the mean loss of the Quantiles. Coverage is the share of labels from the first to the last, and Width their mean distance.
	Pinball   *float64   `json:"pinball,omitempty"`
	Coverage  *float64   `json:"coverage,omitempty"`
	Width     *float64   `json:"width,omitempty"`
	Quantiles []Quantile `json:"quantiles,omitempty"`
	// Half of the rows have an anomaly score up to MedianScore, and 99 in 100 one up to P99Score.
	MedianScore *float64 `json:"median_score,omitempty"`
	P99Score    *float64 `json:"p99_score,omitempty"`
	// Targets has the figures of each label, if there are several. Loss is then the sum that training minimises.
	Targets []Target `json:"targets,omitempty"`
	// Inertia is the sum of the squared distances to the clusters' centres, in the model's scaled space.
	// Silhouette is measured there too, on a sample if the rows are many. Sizes counts each cluster's rows.
	Inertia    *float64 `json:"inertia,omitempty"`
	Silhouette *float64 `json:"silhouette,omitempty"`
	Sizes      []int64  `json:"cluster_sizes,omitempty"`

	// Classes is in the model's order. With two, the second is the positive one.
	Classes []Class `json:"classes,omitempty"`
	// Confusion[i][j] counts the rows of class i that were predicted as class j.
	// It is nil with more than 100 classes.
	Confusion [][]int64 `json:"confusion,omitempty"`
	// UnseenLabelRows counts the Rows whose label is none of the Classes, and
	// UnseenLabels does so for each of the first ten such labels in sorted order.
	UnseenLabelRows int64            `json:"unseen_label_rows,omitempty"`
	UnseenLabels    map[string]int64 `json:"unseen_labels,omitempty"`

	// Notices is left out of the JSON when empty.
	Notices Notices `json:"notices,omitzero"`
	// FirstRejects gives the place and reason of the first five Rejects.
	FirstRejects []string `json:"first_rejects,omitempty"`

	// Slices has the figures for each value of a column, if that was asked for. A missing value is "".
	Slices []Slice `json:"slices,omitempty"`
}

// A Slice is the rows that have one value in a column.
type Slice struct {
	Value string `json:"value"`
	Report
}

// A Class holds one class's figures. Those that would be 0/0 are 0.
type Class struct {
	Label     string  `json:"label"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	// Support counts the rows with this label, whatever their weights.
	Support int64 `json:"support"`
}

// Report returns the figures of the rows so far.
func (t *Tally) Report() Report {
	totals := &t.totals
	r := Report{
		Rows:         totals.Rows,
		Rejects:      totals.Rejects,
		NonFinite:    totals.NonFinite,
		Weighted:     totals.Weighted,
		UnseenLabels: maps.Clone(totals.UnseenLabels),
	}
	r.Notices.Merge(totals.Notices)
	for _, reject := range totals.FirstRejects {
		r.FirstRejects = append(r.FirstRejects, reject.Text)
	}
	if r.Task = t.task(); r.NonFinite == 0 {
		t.fill(&r)
	}
	for _, value := range slices.SortedFunc(maps.Keys(totals.Slices), byValue) {
		r.Slices = append(r.Slices, Slice{value, totals.Slices[value].Report()})
	}
	return r
}

func (t *Tally) task() string {
	switch totals := &t.totals; {
	case totals.Classification != nil:
		return classify
	case totals.Regression != nil:
		return regress
	case totals.Clustering != nil:
		return cluster
	case totals.Tagging != nil:
		return multilabel
	case totals.Anomalies != nil:
		return anomaly
	}
	return ""
}

func (t *Tally) fill(r *Report) {
	fillPart(r, t.totals.Classification, (*classification).fill)
	fillPart(r, t.totals.Regression, (*regression).fill)
	fillPart(r, t.totals.Clustering, (*clustering).fill)
	fillPart(r, t.totals.Tagging, (*tagging).fill)
	fillPart(r, t.totals.Intervals, (*intervals).fill)
	fillPart(r, t.totals.Anomalies, (*anomalies).fill)
	fillPart(r, t.totals.Several, (*several).fill)
}

func fillPart[T any](r *Report, part *T, fill func(*T, *Report)) {
	if part != nil {
		fill(part, r)
	}
}

func figure(x float64) *float64 {
	if !finite(x) {
		return nil
	}
	return &x
}

// Figure returns the figure that has this name in JSON, or TARGET.NAME,
// and whether the report has it. If the model gave NaN or infinity, every
// figure of its task is present and NaN.
func (r Report) Figure(name string) (float64, bool) {
	if r.NonFinite > 0 && slices.Contains(Names(r.Task, 2), name) {
		return math.NaN(), true
	}
	value := map[string]*float64{
		"accuracy": r.Accuracy, "loss": r.Loss, "auc": r.AUC, "pr_auc": r.PRAUC,
		"rmse": r.RMSE, "mae": r.MAE, "r2": r.R2, "inertia": r.Inertia, "silhouette": r.Silhouette,
		"f1": r.F1, "macro_f1": r.MacroF1, "pinball": r.Pinball, "coverage": r.Coverage, "width": r.Width,
		"median_score": r.MedianScore, "p99_score": r.P99Score,
	}[name]
	for _, target := range r.Targets {
		if own := unqualified(name); name == target.Name+"."+own {
			return target.Figure(own)
		}
	}
	if value == nil {
		return 0, false
	}
	return *value, true
}

// Names lists the figures of a task with that many classes.
func Names(task string, classes int) []string {
	switch {
	case task == "":
		return nil
	case task == multilabel:
		return []string{"f1", "macro_f1", "accuracy", "loss"}
	case task == anomaly:
		return []string{"median_score", "p99_score"}
	case task == regress:
		return []string{"rmse", "mae", "r2"}
	case task == cluster:
		return []string{"inertia", "silhouette"}
	case classes == 2:
		return []string{"accuracy", "loss", "auc", "pr_auc"}
	default:
		return []string{"accuracy", "loss"}
	}
}

// HigherIsBetter reports whether the named figure is a score, not an error.
func HigherIsBetter(name string) bool {
	return !slices.Contains([]string{"loss", "rmse", "mae", "inertia", "pinball", "width", "median_score", "p99_score"}, unqualified(name))
}

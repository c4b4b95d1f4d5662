package metrics

import (
	"maps"
	"math"
	"slices"
)

const (
	classify = "classify"
	regress  = "regress"
	cluster  = "cluster"
)

// A Report holds a model's figures on labelled rows. As JSON it is the object
// that `gradbeam evaluate --json` prints. A figure is nil where it does not
// apply to the task or is undefined on these rows, and is otherwise finite.
type Report struct {
	// Task is "classify", "regress" or "cluster".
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
	var fill func(*Report)
	switch {
	case totals.Classification != nil:
		r.Task, fill = classify, totals.Classification.fill
	case totals.Regression != nil:
		r.Task, fill = regress, totals.Regression.fill
	case totals.Clustering != nil:
		r.Task, fill = cluster, totals.Clustering.fill
	}
	if fill != nil && r.NonFinite == 0 {
		fill(&r)
	}
	for _, value := range slices.SortedFunc(maps.Keys(totals.Slices), byValue) {
		r.Slices = append(r.Slices, Slice{value, totals.Slices[value].Report()})
	}
	return r
}

func figure(x float64) *float64 {
	if !finite(x) {
		return nil
	}
	return &x
}

// Figure returns the figure called accuracy, loss, auc, pr_auc, rmse, mae,
// r2, inertia or silhouette, and whether the report has it. If the model gave NaN or infinity, every
// figure of its task is present and NaN.
func (r Report) Figure(name string) (float64, bool) {
	if r.NonFinite > 0 && slices.Contains(Names(r.Task, 2), name) {
		return math.NaN(), true
	}
	value := map[string]*float64{
		"accuracy": r.Accuracy, "loss": r.Loss, "auc": r.AUC, "pr_auc": r.PRAUC,
		"rmse": r.RMSE, "mae": r.MAE, "r2": r.R2, "inertia": r.Inertia, "silhouette": r.Silhouette,
	}[name]
	if value == nil {
		return 0, false
	}
	return *value, true
}

// Names lists the figures of a task with that many classes.
func Names(task string, classes int) []string {
	switch {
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
	return name != "loss" && name != "rmse" && name != "mae" && name != "inertia"
}

package eval

import (
	"encoding/json"
	"reflect"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/internal/model/metrics"
)

func init() { beam.RegisterCoder(reflect.TypeFor[Report](), encodeReport, decodeReport) }

// A Report holds a model's figures on labelled rows. As JSON it is the object
// that `gradbeam evaluate --json` prints. A figure is nil where it does not
// apply to the task or is undefined on these rows, and is otherwise finite.
type Report struct {
	Task    string `json:"task,omitempty"` // "classify", "regress", "multilabel", "cluster" or "anomaly"
	Rows    int64  `json:"rows"`           // that were scored
	Rejects int64  `json:"rejects"`        // that were not
	// NonFinite counts the Rows for which the model gave NaN or infinity. If there are any, there are no figures.
	NonFinite int64 `json:"non_finite,omitempty"`
	Weighted  bool  `json:"weighted,omitempty"` // the figures use the rows' weights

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
	// Confusion[i][j] counts the rows of class i that were predicted as class j. It is nil with more than 100 classes.
	Confusion [][]int64 `json:"confusion,omitempty"`
	// UnseenLabelRows counts the Rows whose label is none of the Classes, and
	// UnseenLabels does so for each of the first ten such labels in sorted order.
	UnseenLabelRows int64            `json:"unseen_label_rows,omitempty"`
	UnseenLabels    map[string]int64 `json:"unseen_labels,omitempty"`

	Notices      Notices  `json:"notices,omitzero"`
	FirstRejects []string `json:"first_rejects,omitempty"` // the place and reason of the first five

	// Slices has the figures for each value of a column, if that was asked for. A missing value is "".
	Slices []Slice `json:"slices,omitempty"`
}

// A Slice is the rows that have one value in a column.
type Slice struct {
	Value string `json:"value"`
	Report
}

// A Target holds the figures of one of a model's several labels. Its Rows count the values that were known.
type Target struct {
	Name string `json:"name"`
	Report
}

// A Quantile says what share of the labels were at or below a predicted quantile.
type Quantile struct {
	Level float64  `json:"level"`
	Below *float64 `json:"below,omitempty"`
}

// A Class holds one class's figures. Those that would be 0/0 are 0.
type Class struct {
	Label     string  `json:"label"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
	Support   int64   `json:"support"` // the rows with this label, whatever their weights
}

// Notices counts the cells that a model could not take as they stand, in rows that it scored all the same.
type Notices struct {
	// UnseenCategories counts, by column, cells with a category that training did not see.
	UnseenCategories map[string]int64 `json:"unseen_categories,omitempty"`
	// UnparsedCells counts, by column, cells that were not of its type, and were taken as missing.
	UnparsedCells map[string]int64 `json:"unparsed_cells,omitempty"`
	// CutTexts counts the texts that were longer than a foreign model takes.
	CutTexts int64 `json:"cut_texts,omitempty"`
}

// String lays the report out for people, with no final newline.
func (r Report) String() string { return recast[metrics.Report](r).String() }

// Figure returns the figure that has this name in JSON, or TARGET.NAME,
// and whether the report has it. If the model gave NaN or infinity, every figure of its task is present and NaN.
func (r Report) Figure(name string) (float64, bool) { return recast[metrics.Report](r).Figure(name) }

// Compare lays out the figures of several models for people, a line for each. A slice's Value names its model.
func Compare(models []Slice) string { return metrics.Table("model", recast[[]metrics.Slice](models)) }

// recast goes between a Report and a [metrics.Report], which have the same JSON.
func recast[To any](from any) (to To) {
	text, _ := json.Marshal(from) // its figures are finite
	_ = json.Unmarshal(text, &to)
	return to
}

func encodeReport(r Report) ([]byte, error) { return json.Marshal(r) }

func decodeReport(data []byte) (r Report, err error) {
	err = json.Unmarshal(data, &r)
	return r, err
}

package imported

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/model/trees"
)

// xgboostFile has the parts of XGBoost's schema that decide an answer.
type xgboostFile struct {
	Learner struct {
		Attributes map[string]string `json:"attributes"`
		Names      []string          `json:"feature_names"`
		Booster    xgboostBooster    `json:"gradient_booster"`
		Parameters struct {
			Base     string `json:"base_score"`
			Classes  int    `json:"num_class,string"`
			Features int    `json:"num_feature,string"`
			Targets  int    `json:"num_target,string"`
		} `json:"learner_model_param"`
		Objective struct {
			Name string `json:"name"`
		} `json:"objective"`
	} `json:"learner"`
	Version [2]int `json:"version"`
}

type xgboostBooster struct {
	Name  string `json:"name"`
	Model struct {
		Categories struct {
			Columns []xgboostCategories `json:"enc"`
		} `json:"cats"`
		Trees   []xgboostTree `json:"trees"`
		Outputs []int         `json:"tree_info"`
		Starts  []int64       `json:"iteration_indptr"`
	} `json:"model"`
	// Dart wraps another booster, and weighs its trees.
	Inner   *xgboostBooster `json:"gbtree"`
	Weights []float64       `json:"weight_drop"`
}

// xgboostCategories are integers or, with Offsets, the bytes of words.
type xgboostCategories struct {
	Offsets []int64 `json:"offsets"`
	Values  []int64 `json:"values"`
}

type xgboostTree struct {
	Left        []int64   `json:"left_children"`
	Right       []int64   `json:"right_children"`
	Inputs      []int64   `json:"split_indices"`
	Conditions  []float32 `json:"split_conditions"`
	Covers      []float32 `json:"sum_hessian"`
	DefaultLeft []any     `json:"default_left"` // booleans before 1.6
	Members     []int32   `json:"categories"`
	SetNodes    []int64   `json:"categories_nodes"`
	SetStarts   []int64   `json:"categories_segments"`
	SetSizes    []int64   `json:"categories_sizes"`
	Parameters  struct {
		Width int `json:"size_leaf_vector,string"`
	} `json:"tree_param"`
}

// xgboostLinks has the objectives that give a number.
var xgboostLinks = map[string]trees.Link{
	"reg:squarederror": trees.Plain, "reg:linear": trees.Plain, "reg:squaredlogerror": trees.Plain, "reg:pseudohubererror": trees.Plain,
	"reg:absoluteerror": trees.Plain, "reg:quantileerror": trees.Plain, "binary:logitraw": trees.Plain,
	"rank:pairwise": trees.Plain, "rank:ndcg": trees.Plain, "rank:map": trees.Plain,
	"reg:logistic":  trees.Logit,
	"count:poisson": trees.Log, "reg:gamma": trees.Log, "reg:tweedie": trees.Log, "survival:cox": trees.Log, "survival:aft": trees.Log,
}

// asStrictJSON respells the conditions that JSON has no numbers for. That of a split by categories may be NaN.
var asStrictJSON = strings.NewReplacer(
	"[NaN", "[null", "[Infinity", "[3.4028235e38", "[-Infinity", "[-3.4028235e38",
	",NaN", ",null", ",Infinity", ",3.4028235e38", ",-Infinity", ",-3.4028235e38",
)

func readXGBoost(data []byte) (_ *Model, err error) {
	if len(data) > 1 && bytes.ContainsAny(data[1:2], "LlIiU#$") {
		data, err = ubjsonAsJSON(data)
	} else {
		data = []byte(asStrictJSON.Replace(string(data)))
	}
	var file xgboostFile
	if err = cmp.Or(err, json.Unmarshal(data, &file)); err != nil {
		return nil, fmt.Errorf("it cannot be read: %w", err)
	}
	gradient := &file.Learner.Booster
	weights := gradient.Weights
	if gradient.Inner != nil {
		gradient = gradient.Inner
	}
	switch m := gradient.Model; {
	case gradient.Name == "":
		return nil, errors.New("it has no booster (write it with save_model, not dump_model)")
	case gradient.Name != "gbtree":
		return nil, fmt.Errorf("its booster is %q, and only trees can be read", gradient.Name)
	case len(m.Outputs) != len(m.Trees) || weights != nil && len(weights) != len(m.Trees):
		return nil, errors.New("its lists of trees differ in length")
	}
	var b booster
	if err := cmp.Or(file.readObjective(&b), file.readColumns(&b, gradient.Model.Categories.Columns)); err != nil {
		return nil, err
	}
	for i := range file.treesUsed(gradient) {
		t, err := gradient.Model.Trees[i].tree(gradient.Model.Outputs[i])
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		if weights != nil {
			t.Scale(weights[i])
		}
		b.ensemble.Trees = append(b.ensemble.Trees, t)
	}
	return b.model()
}

// treesUsed follows XGBoost, whose scikit-learn classes predict with the trees up to the best, and whose Booster with all.
func (f *xgboostFile) treesUsed(b *xgboostBooster) int {
	all := len(b.Model.Trees)
	best, err := strconv.ParseInt(f.Learner.Attributes["best_iteration"], 10, 32)
	if _, wrapped := f.Learner.Attributes["scikit_learn"]; err != nil || !wrapped || outside(best+1, b.Model.Starts) {
		return all
	}
	return min(all, int(b.Model.Starts[best+1]))
}

func (f *xgboostFile) readObjective(b *booster) error {
	p, objective := f.Learner.Parameters, f.Learner.Objective.Name
	link, regresses := xgboostLinks[objective]
	outputs := 1
	switch {
	case p.Targets > 1:
		return fmt.Errorf("it predicts %d labels at once, and gradbeam gives one", p.Targets)
	case regresses:
		b.link = link
	case objective == "binary:logistic":
		b.classes, link = 2, trees.Logit
	case objective != "multi:softprob" && objective != "multi:softmax":
		return fmt.Errorf("its objective %q is not supported", objective)
	case p.Classes < 2 || p.Classes > trees.MaxOutputs:
		return fmt.Errorf("it has %d classes, and the limits are 2 to %d", p.Classes, trees.MaxOutputs)
	default:
		b.classes, outputs = p.Classes, p.Classes
	}
	// The base is stored as an answer, and one may stand for all classes.
	words := strings.Split(strings.Trim(p.Base, "[]"), ",")
	for output := range outputs {
		base, err := strconv.ParseFloat(strings.TrimSpace(words[output%len(words)]), 32)
		if err != nil {
			return fmt.Errorf("its base_score %.40q is no number", p.Base)
		}
		switch link {
		case trees.Logit:
			base = math.Log(base / (1 - base))
		case trees.Log:
			base = math.Log(base)
		case trees.Plain, trees.Shares:
		}
		b.ensemble.Base = append(b.ensemble.Base, float32(base))
	}
	return nil
}

func (f *xgboostFile) readColumns(b *booster, categories []xgboostCategories) error {
	names, n := f.Learner.Names, f.Learner.Parameters.Features
	if n < 1 || n > mostColumns || len(names) > 0 && len(names) != n {
		return fmt.Errorf("it has %d features with %d names, and the limit is %d", n, len(names), mostColumns)
	}
	if b.unnamed = len(names) == 0; b.unnamed {
		names = numbered("f", n)
	}
	for i, name := range names {
		// Before 3.1 a file has no names of categories, and takes their codes.
		if i >= len(categories) || len(categories[i].Values) == 0 {
			b.columns = append(b.columns, numberColumn(name))
			continue
		}
		words, ok := categories[i].words(slices.Compare(f.Version[:], []int{3, 2}) <= 0)
		if !ok {
			return fmt.Errorf("the categories of %q are not stored whole (XGBoost up to 3.2 cuts names that are not ASCII: train on their codes)", name)
		}
		b.columns = append(b.columns, categoryColumn(name, words))
	}
	return nil
}

func (c xgboostCategories) words(onlyASCII bool) (words []string, ok bool) {
	if len(c.Offsets) == 0 {
		for _, n := range c.Values {
			words = append(words, strconv.FormatInt(n, 10))
		}
		return words, true
	}
	text := make([]byte, len(c.Values))
	for i, n := range c.Values {
		if text[i] = byte(n); onlyASCII && text[i] > 0x7f {
			return nil, false
		}
	}
	if !slices.IsSorted(c.Offsets) || c.Offsets[0] < 0 || slices.Max(c.Offsets) > int64(len(text)) {
		return nil, false
	}
	for i, end := range c.Offsets[1:] {
		words = append(words, string(text[c.Offsets[i]:end]))
	}
	return words, true
}

func (t *xgboostTree) tree(output int) (trees.Tree, error) {
	lengths := []int{len(t.Left), len(t.Right), len(t.Inputs), len(t.Conditions), len(t.Covers), len(t.DefaultLeft)}
	if t.Parameters.Width > 1 {
		return trees.Tree{}, errors.New("its leaves hold vectors (train with multi_strategy one_output_per_tree)")
	}
	if slices.Min(lengths) != slices.Max(lengths) || len(t.SetStarts) != len(t.SetNodes) || len(t.SetSizes) != len(t.SetNodes) {
		return trees.Tree{}, errors.New("its lists of nodes differ in length")
	}
	sets, rest := map[int64][]int32{}, int64(len(t.Members))
	for i, id := range t.SetNodes {
		start, size := t.SetStarts[i], t.SetSizes[i]
		if outside(start, t.Members) || size < 1 || size > min(rest, int64(len(t.Members))-start) {
			return trees.Tree{}, fmt.Errorf("node %d has no categories", id)
		}
		sets[id], rest = t.Members[start:][:size], rest-size
	}
	return rebuild(output, 1, 0, func(id int64) (n node, err error) {
		if outside(id, t.Left) {
			return n, errNoSuchNode
		}
		defaultLeft := t.DefaultLeft[id] == true || t.DefaultLeft[id] == 1.0
		n = node{left: t.Left[id], right: t.Right[id], members: sets[id]}
		n.test = trees.Node{Input: narrow(t.Inputs[id]), Cover: t.Covers[id], MissingLeft: defaultLeft}
		switch {
		case n.left == -1:
			n.values = t.Conditions[id : id+1]
		case n.members != nil: // members go right
			n.left, n.right, n.test.MissingLeft = n.right, n.left, !defaultLeft
		default:
			n.test.Threshold = below(t.Conditions[id])
		}
		return n, nil
	})
}

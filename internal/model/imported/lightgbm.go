package imported

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/model/trees"
)

// A section is the header of LightGBM's file, or one tree: lines of key=value.
type section map[string]string

// lightGBMFile is a file cut into its parts.
type lightGBMFile struct {
	header section
	trees  []section
	// categorical lists the columns that were trained as categories, and pandas has the categories of a data frame's.
	categorical, pandas string
}

func readLightGBM(data []byte) (*Model, error) {
	file, err := cutLightGBM(string(data))
	if err != nil {
		return nil, err
	}
	b := booster{zeroIsMissing: map[int32]bool{}}
	scale, err := file.readObjective(&b)
	if err = cmp.Or(err, file.readColumns(&b)); err != nil {
		return nil, err
	}
	file.cutFineNumbers(b.columns)
	outputs := len(b.ensemble.Base)
	if _, forest := file.header["average_output"]; forest {
		scale *= float64(outputs) / float64(len(file.trees))
	}
	for i, s := range file.trees {
		t, err := s.tree(i%outputs, &b)
		if err != nil {
			return nil, fmt.Errorf("tree %d: %w", i, err)
		}
		t.Scale(scale)
		b.ensemble.Trees = append(b.ensemble.Trees, t)
	}
	return b.model()
}

func cutLightGBM(text string) (f lightGBMFile, err error) {
	body, rest, whole := strings.Cut(text, "\nend of trees")
	if !whole {
		return f, errors.New("it is cut short")
	}
	f.header = section{}
	current := f.header
	for line := range strings.Lines(body) {
		key, value, _ := strings.Cut(strings.TrimSpace(line), "=")
		if key == "Tree" {
			current = section{}
			f.trees = append(f.trees, current)
		}
		current[key] = value
	}
	for line := range strings.Lines(rest) {
		if value, ok := strings.CutPrefix(line, "[categorical_feature:"); ok {
			f.categorical = strings.Trim(value, " \t]\r\n")
		} else if value, ok := strings.CutPrefix(line, "pandas_categorical:"); ok {
			f.pandas = value
		}
	}
	if sizes, stated := f.header["tree_sizes"]; stated && len(strings.Fields(sizes)) != len(f.trees) {
		return f, fmt.Errorf("it lists %d trees and has %d", len(strings.Fields(sizes)), len(f.trees))
	}
	return f, nil
}

// readObjective gives what the leaves are to be multiplied by.
func (f *lightGBMFile) readObjective(b *booster) (scale float64, err error) {
	objective, options, _ := strings.Cut(f.header["objective"], " ")
	outputs, _ := strconv.Atoi(f.header["num_tree_per_iteration"])
	if outputs < 1 || outputs > trees.MaxOutputs || (outputs > 1) != strings.HasPrefix(objective, "multiclass") {
		return 0, fmt.Errorf("it has %d trees an iteration, which does not suit its objective %q", outputs, objective)
	}
	scale, b.ensemble.Base = 1, make([]float32, outputs)
	switch objective {
	case "regression", "regression_l1", "huber", "fair", "quantile", "mape", "lambdarank", "rank_xendcg", "custom", "":
		if options != "" {
			err = fmt.Errorf("its objective's option %q is not supported", options)
		}
	case "poisson", "gamma", "tweedie":
		b.link = trees.Log
	case "cross_entropy":
		b.link = trees.Logit
	case "binary":
		b.classes = 2
		scale, err = strconv.ParseFloat(strings.TrimPrefix(options, "sigmoid:"), 64)
	case "multiclass":
		b.classes = outputs
	default:
		err = fmt.Errorf("its objective %q is not supported", objective)
	}
	return scale, err
}

func (f *lightGBMFile) readColumns(b *booster) error {
	names := strings.Split(f.header["feature_names"], " ")
	if last, _ := strconv.Atoi(f.header["max_feature_idx"]); len(names) != last+1 || len(names) > mostColumns {
		return fmt.Errorf("it has %d features with %d names, and the limit is %d", last+1, len(names), mostColumns)
	}
	b.unnamed = slices.Equal(names, numbered("Column_", len(names)))
	for _, name := range names {
		b.columns = append(b.columns, numberColumn(name))
	}
	var lists [][]any
	decoder := json.NewDecoder(strings.NewReader(cmp.Or(f.pandas, "null")))
	decoder.UseNumber()
	if err := decoder.Decode(&lists); err != nil || len(lists) == 0 {
		return err
	}
	// The lists have no names. They are in the order of the frame's columns.
	columns := f.categoricalColumns(len(names))
	if len(columns) != len(lists) {
		return fmt.Errorf("it has the categories of %d columns and splits %d as categories, so they cannot be matched "+
			"(train with every categorical column unordered, or as its codes)", len(lists), len(columns))
	}
	for i, column := range columns {
		if slices.Equal(lists[i], []any{false, true}) {
			continue // their codes are the numbers that they stand for, however a file spells them
		}
		var words []string
		for _, category := range lists[i] {
			words = append(words, fmt.Sprint(category))
		}
		b.columns[column] = categoryColumn(names[column], words)
	}
	return nil
}

// categoricalColumns goes by the parameters, or else by the features that have a list in place of a range.
func (f *lightGBMFile) categoricalColumns(count int) (columns []int) {
	listed, infos := map[string]bool{}, strings.Fields(f.header["feature_infos"])
	for word := range strings.SplitSeq(f.categorical, ",") {
		listed[word] = true
	}
	for i := range count {
		if listed[strconv.Itoa(i)] || i < len(infos) && infos[i] != "none" && infos[i][0] != '[' {
			columns = append(columns, i)
		}
	}
	return columns
}

// The bits of a decision_type.
const (
	byCategory  = 1
	defaultLeft = 2
	missingKind = 12
	missingZero = 4
	missingNaN  = 8
)

// cutFineNumbers gives Cuts to the columns, such as latitudes or dates like 20240131, whose numbers
// LightGBM tells apart and a float32 does not. It leaves a damaged tree to be refused later.
func (f *lightGBMFile) cutFineNumbers(columns []features.Column) {
	cuts := make([][]float64, len(columns))
	for _, s := range f.trees {
		inputs, thresholds, kinds := strings.Fields(s["split_feature"]), strings.Fields(s["threshold"]), strings.Fields(s["decision_type"])
		for i := range min(len(inputs), len(thresholds), len(kinds)) {
			input, _ := strconv.ParseInt(inputs[i], 10, 64)
			threshold, _ := strconv.ParseFloat(thresholds[i], 64)
			kind, _ := strconv.Atoi(kinds[i])
			// A zero that stands for no value must stay a zero.
			if kind&byCategory == 0 && kind&missingKind != missingZero && !outside(input, cuts) {
				cuts[input] = append(cuts[input], threshold)
			}
		}
	}
	for i, own := range cuts {
		slices.Sort(own)
		if own = slices.Compact(own); areFine(own) {
			columns[i].Cuts = own
		}
	}
}

// areFine reports whether rising thresholds are so large, or so near each other, that many cells would round across one.
func areFine(thresholds []float64) bool {
	const large, endless, near = 1 << 23, 1e300, 1e-3
	for i, t := range thresholds {
		if size := math.Abs(t); size < endless && (size >= large || i > 0 && t-thresholds[i-1] < near*size) {
			return true
		}
	}
	return false
}

// tree reads one. A split is numbered from 0, and leaf i is ^i.
func (s section) tree(output int, b *booster) (trees.Tree, error) {
	var err error
	list := func(key string, length int) (numbers []float64) {
		for word := range strings.FieldsSeq(s[key]) {
			x, bad := strconv.ParseFloat(word, 64)
			numbers, err = append(numbers, x), cmp.Or(err, bad)
		}
		if length >= 0 && len(numbers) != length {
			err = cmp.Or(err, fmt.Errorf("its %s has %d numbers, and not %d", key, len(numbers), length))
		}
		return numbers
	}
	leaves, _ := strconv.Atoi(s["num_leaves"])
	if leaves < 1 || s["is_linear"] == "1" {
		return trees.Tree{}, errors.New("it has no leaves, or linear ones, which are not supported")
	}
	values, leafRows, splitRows := list("leaf_value", leaves), list("leaf_count", -1), list("internal_count", -1)
	inputs, thresholds, kinds := list("split_feature", leaves-1), list("threshold", leaves-1), list("decision_type", leaves-1)
	left, right := list("left_child", leaves-1), list("right_child", leaves-1)
	sets, badSets := bitSets(list("cat_boundaries", -1), list("cat_threshold", -1))
	if err = cmp.Or(err, badSets); err != nil {
		return trees.Tree{}, err
	}
	cover := func(rows []float64, i int64) float32 {
		if outside(i, rows) {
			return 0
		}
		return float32(rows[i])
	}
	return rebuild(output, 1, min(int64(leaves)-2, 0), func(id int64) (n node, err error) {
		if !outside(^id, values) {
			return node{test: trees.Node{Cover: cover(leafRows, ^id)}, values: []float32{float32(values[^id])}}, nil
		}
		if outside(id, left) {
			return n, errNoSuchNode
		}
		n = node{test: trees.Node{Input: narrow(int64(inputs[id])), Cover: cover(splitRows, id)}, left: int64(left[id]), right: int64(right[id])}
		kind := int(kinds[id])
		if kind&byCategory != 0 {
			set := int64(thresholds[id])
			if outside(set, sets) || sets[set] == nil {
				return n, errors.New("it has no categories of its own")
			}
			n.members, sets[set] = sets[set], nil
			return n, nil
		}
		n.test.Threshold, n.test.MissingLeft = narrowThreshold(thresholds[id]), kind&defaultLeft != 0
		if input := int64(n.test.Input); !outside(input, b.columns) && b.columns[input].Cuts != nil {
			n.test.Threshold = b.columns[input].Cuts.Narrow(thresholds[id])
		}
		switch kind & missingKind {
		case missingZero:
			b.zeroIsMissing[n.test.Input] = true
		case missingNaN:
		default: // NaN counts as 0
			n.test.MissingLeft = thresholds[id] >= 0
		}
		return n, nil
	})
}

// bitSets gives the members of sets that are stored as 32-bit words.
func bitSets(bounds, words []float64) (sets [][]int32, err error) {
	for i := 1; i < len(bounds); i++ {
		if from, to := bounds[i-1], bounds[i]; !(0 <= from && from <= to && to <= float64(len(words))) {
			return nil, errors.New("its cat_boundaries are out of order")
		}
		members := []int32{}
		for k, word := range words[int(bounds[i-1]):int(bounds[i])] {
			for set := uint32(int64(word)); set != 0; set &= set - 1 {
				members = append(members, narrow(int64(32*k+bits.TrailingZeros32(set))))
			}
		}
		sets = append(sets, members)
	}
	return sets, nil
}

// narrowThreshold gives the float32 that parts the cells as a float64 threshold does. Only the nearest
// float32 is in doubt. Where the threshold is all but a short decimal, such as the mean of 0.1 and 0.2,
// the cells are such decimals too, and the cell that spells it is compared as a float64.
func narrowThreshold(t float64) float32 {
	nearest := float32(t)
	cell, _ := strconv.ParseFloat(strconv.FormatFloat(float64(nearest), 'g', -1, 32), 64)
	if math.Abs(cell-t) > 1e-13*math.Abs(t) {
		cell = float64(nearest)
	}
	if cell > t {
		return below(nearest)
	}
	return nearest
}

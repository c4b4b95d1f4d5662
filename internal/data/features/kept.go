package features

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/suggest"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
	"github.com/gradbeam/gradbeam/nn"
)

// Kept is a network that is trained as it is. Its inputs decide the columns, and its outputs the labels.
type Kept struct {
	Network *nn.Model
	Train   job.Train
}

// labelsIn gives the columns that have the names of outputs.
func (k *Kept) labelsIn(schema *arrow.Schema) (names []string) {
	for _, out := range k.Network.Outputs() {
		if _, ok := table.FindColumn(schema, out.Name); ok && !slices.Contains(k.Train.OwnLosses(), out.Name) {
			names = append(names, out.Name)
		}
	}
	return names
}

// takesMask reports whether the network can be told where a padded list ends.
func (k *Kept) takesMask() bool {
	inputs := k.Network.Inputs()
	return len(inputs) > 1 && slices.ContainsFunc(inputs, func(in nn.ValueInfo) bool { return strings.Contains(strings.ToLower(in.Name), "mask") })
}

func sameName(a, b string) bool { return strings.EqualFold(strings.TrimSpace(a), strings.TrimSpace(b)) }

func (d *decider) decideKept() error {
	k := d.options.Kept
	if err := d.matchInputs(); err != nil {
		return err
	}
	network, err := d.spec.with().Fit(k.Network)
	if err != nil {
		return err
	}
	labels, err := d.matchOutputs(network.Outputs())
	if err != nil {
		return err
	}
	d.spec.Label, d.spec.More = labels[0], labels[1:]
	for _, c := range d.spec.Columns {
		if c.Tensor == nil {
			continue
		}
		input := slices.IndexFunc(network.Inputs(), func(in nn.ValueInfo) bool { return in.Name == c.Tensor.Input })
		c.Tensor.ForLoss = len(k.Train.OwnLosses()) > 0
		for output, l := range labels {
			c.Tensor.ForLoss = c.Tensor.ForLoss && (l.Hidden || !network.Reads(output, input))
		}
	}
	return d.spec.checkQuantiles(k.Train)
}

// Fit returns a kept network as it is trained on these columns and labels.
func (s *Spec) Fit(network *nn.Model) (*nn.Model, error) {
	var shapes [][]int
	for _, in := range s.Inputs() {
		shapes = append(shapes, in.Shape)
	}
	network, err := network.ForRows(shapes...)
	if err != nil {
		return nil, fmt.Errorf("the network does not run on rows of shapes %v: %w", shapes, err)
	}
	for i, l := range s.Targets() {
		if err == nil && (l.Task == Classify || l.Task == Multilabel) {
			network, err = network.WithLogits(i)
		}
	}
	return network, err
}

// matchInputs gives each input the column of its name. One that has none takes the one column of lists
// or images that is left, or else all that hold numbers.
func (d *decider) matchInputs() error {
	inputs := d.options.Kept.Network.Inputs()
	sources, spare := make([][]*columnProfile, len(inputs)), slices.Clone(d.columns)
	for i, in := range inputs {
		if at := slices.IndexFunc(spare, func(c *columnProfile) bool { return sameName(c.Name, in.Name) && c.fills(in) }); at >= 0 {
			sources[i] = []*columnProfile{spare[at]}
			spare = slices.Delete(spare, at, at+1)
		}
	}
	for i, in := range inputs {
		if len(in.Shape) == 0 {
			return fmt.Errorf("the network's input %q has no batch axis", in.Name)
		}
		if sources[i] == nil {
			if sources[i] = d.unnamedSource(in, spare); sources[i] == nil || slices.ContainsFunc(sources[i+1:], isEmpty) {
				return d.errNoSource(in)
			}
		}
		for _, c := range sources[i] {
			column, err := d.feeding(c, in, len(sources[i]))
			if err != nil {
				return err
			}
			column.Name = c.Name
			d.spec.Columns = append(d.spec.Columns, column)
		}
	}
	for _, c := range d.columns {
		if !slices.Contains(slices.Concat(sources...), c) && !d.isLabel(c) {
			d.spec.Dropped = append(d.spec.Dropped, Dropped{c.Name, cmp.Or(c.Unused, "the network has no input for it")})
		}
	}
	return nil
}

func isEmpty(columns []*columnProfile) bool { return columns == nil }

func (d *decider) isLabel(c *columnProfile) bool {
	return slices.ContainsFunc(d.Labels, func(l labelProfile) bool { return sameName(l.Name, c.Name) })
}

func (c *columnProfile) holdsLists() bool {
	shape, _ := c.Arrays.usualShape()
	return len(shape) > 0 || c.Asked == TypeImage
}

// fills is false for a column of single numbers that happens to have the name of a wider input.
func (c *columnProfile) fills(in nn.ValueInfo) bool {
	return c.Unused == "" && (c.holdsLists() || c.Arrays.Cells > 0 && len(in.Shape) > 0 && sizeOf(in.Shape[1:]) == 1)
}

func (d *decider) unnamedSource(in nn.ValueInfo, spare []*columnProfile) []*columnProfile {
	var lists, labelLists, numbers []*columnProfile
	for _, c := range spare {
		switch {
		case c.Unused != "":
		case c.holdsLists() && d.isLabel(c):
			labelLists = append(labelLists, c)
		case c.holdsLists():
			lists = append(lists, c)
		case !d.isLabel(c) && 2*c.Arrays.Cells > d.Rows && !sameName(c.Name, "id") && !d.splitsBy(c):
			numbers = append(numbers, c)
		}
	}
	switch {
	case len(lists) == 1:
		return lists
	case len(lists) > 0:
		return nil
	case len(numbers) > 0 && (len(numbers) == sizeOf(in.Shape[1:]) || slices.Equal(in.Shape[1:], []int{-1})):
		return numbers
	case len(labelLists) == 1: // as an autoencoder has it
		return labelLists
	}
	return nil
}

func (d *decider) splitsBy(c *columnProfile) bool {
	return sameName(c.Name, cmp.Or(d.options.Validation.Time, d.options.Validation.Group))
}

func (d *decider) errNoSource(in nn.ValueInfo) error {
	var names []string
	for _, c := range d.columns {
		names = append(names, c.Name)
	}
	return fmt.Errorf("no column fills the network's input %q%s, whose rows have shape %v: give a column of lists that name, "+
		"or leave as many columns of numbers as it takes, with `data.ignore`; the columns are %s",
		in.Name, suggest.Hint(in.Name, names), in.Shape[1:], quoteAll(names, 20))
}

// feeding describes one of so many columns that fill an input.
func (d *decider) feeding(c *columnProfile, in nn.ValueInfo, columns int) (Column, error) {
	if c.Asked == TypeImage {
		return d.decideImage(c)
	}
	t := &Tensor{Input: in.Name, DType: in.DType, Size: 1}
	found, fixed := c.Arrays.usualShape()
	if columns > 1 {
		found = []int{columns}
	}
	takesMask := d.options.Kept.takesMask()
	if !fixed && (!takesMask || len(found) == 0) {
		return Column{}, fmt.Errorf("column %q has lists of varying length, and the network has no input named mask that could tell their ends: give them one length", c.Name)
	}
	if t.Padded = takesMask && len(found) > 0 && columns == 1; t.Padded {
		for key := range c.Arrays.Shapes {
			found[0] = max(found[0], key[1], in.Shape[min(1, len(in.Shape)-1)]*bit(!fixed))
		}
	}
	var fits bool
	if t.Shape, fits = settleShape(in.Shape[1:], found); !fits {
		return Column{}, fmt.Errorf("column %q has shape %v, and the network's input %q takes %v (-1 is any size)", c.Name, found, in.Name, in.Shape[1:])
	}
	if columns == 1 {
		t.Size = sizeOf(t.Shape)
	}
	return Column{Type: TypeTensor, Tensor: t}, nil
}

// settleShape fills the free axes of a declared shape from the data's, which may be flat or lack axes of 1.
func settleShape(declared, found []int) (shape []int, fits bool) {
	shape = append([]int{}, declared...)
	rest, known, free := squeezed(found), 1, 0
	for _, size := range declared {
		known, free = known*max(size, 1), free+bit(size < 0)
	}
	for i, size := range declared {
		switch {
		case size == 1:
			continue
		case size > 1:
		case len(found) == len(declared):
			shape[i] = found[i]
		case free == 1:
			shape[i] = sizeOf(found) / known
		case len(rest) > 0:
			shape[i] = rest[0]
		}
		rest = rest[min(1, len(rest)):]
	}
	size := sizeOf(shape)
	return shape, size > 0 && size <= cellparse.MaxArray && size == sizeOf(found) && (len(found) < 2 || sameAxes(found, shape))
}

// matchOutputs gives a label for each output. Each column goes with the output of its name, and the others in order.
func (d *decider) matchOutputs(outputs []nn.ValueInfo) ([]Label, error) {
	train := d.options.Kept.Train
	own, labels := train.OwnLosses(), make([]Label, len(outputs))
	var names []string
	for i, out := range outputs {
		labels[i], names = Label{Name: out.Name, Output: out.Name, Task: Unlabelled}, append(names, out.Name)
		if sizeOf(out.Shape[1:]) > 1 {
			labels[i].Shape = out.Shape[1:]
		}
		if slices.Contains(own, out.Name) {
			labels[i].Loss, labels[i].Hidden = job.OwnLoss, len(own) < len(outputs)
		}
	}
	for _, name := range own {
		if !slices.Contains(names, name) {
			return nil, fmt.Errorf("`train.loss` names the output %q, and the network has %s", name, quoteAll(names, 20))
		}
	}
	if len(own)+len(d.Labels) == 0 {
		return nil, fmt.Errorf("%w, and none has the name of an output of the network (%s): set `data.label` to a column for each", ErrNoLabel, quoteAll(names, 20))
	}
	places, err := d.placeLabels(labels)
	if err != nil {
		return nil, err
	}
	var targets [][]string
	for i, place := range places {
		targets = append(targets, []string{d.Labels[i].Name, names[place]})
	}
	losses, err := train.Losses(targets...)
	for i := 0; err == nil && i < len(places); i++ {
		out := outputs[places[i]]
		if labels[places[i]], err = d.keptLabel(i, out.Shape[1:], losses[i]); err != nil {
			err = fmt.Errorf("the network's output %q, of shape %v: %w", out.Name, out.Shape[1:], err)
		}
		labels[places[i]].Output = out.Name
	}
	return labels, err
}

// placeLabels gives the output of each profiled label.
func (d *decider) placeLabels(outputs []Label) ([]int, error) {
	places := make([]int, len(d.Labels))
	for i := range places {
		places[i] = slices.IndexFunc(outputs, func(l Label) bool { return l.Loss == "" && sameName(l.Name, d.Labels[i].Name) })
	}
	next := 0
	for i := range places {
		for ; places[i] < 0 && next < len(outputs); next++ {
			if outputs[next].Loss == "" && !slices.Contains(places, next) {
				places[i] = next
			}
		}
		if places[i] < 0 {
			return nil, fmt.Errorf("the network has no output left for the label %q: leave it out of `data.label`", d.Labels[i].Name)
		}
	}
	return places, nil
}

// keptLabel decides the i'th label for an output of this shape. Without a loss, it takes the one that fits.
func (d *decider) keptLabel(i int, output []int, loss string) (Label, error) {
	p, width, quantiles := &d.Labels[i], sizeOf(output), d.options.Kept.Train.Quantiles
	task, padded := d.options.taskOf(i, len(d.Labels)), d.options.Kept.takesMask() && p.Lists.followsSteps(output)
	if padded {
		shapes := p.Lists.Arrays.Shapes
		defer func() { p.Lists.Arrays.Shapes = shapes }()
		p.Lists.Arrays.Shapes = map[shapeKey]int64{keyOf(output[:1]): p.Lists.Arrays.Cells}
	}
	truths, _ := p.Lists.Arrays.usualShape()
	switch {
	case task != "":
	case loss == job.Binary && p.holdsLists():
		task = Multilabel
		if p.Lists.Arrays.Fractions {
			task = Classify
		}
	case loss == job.CrossEntropy || loss == job.Binary:
		task = Classify
	case loss != "", quantiles != nil && width == len(quantiles) && !p.holdsLists():
		task = Regress
	case !p.holdsLists() && width > 1, (padded || p.Lists.Repeats) && sizeOf(truths) < width, len(truths) > 1 && sizeOf(truths) < width:
		task = Classify
	}
	l, err := d.label(i, task)
	if err == nil && task == "" && l.Task == Classify && len(l.Classes) > 2 && width == 1 {
		l, err = d.label(i, Regress)
	}
	if err != nil {
		return l, err
	}
	if l.Loss, l.Reason, l.Padded = loss, "", padded; loss == "" {
		l.Loss = l.fittingLoss(width, quantiles)
	}
	switch isNumber := l.Loss != job.CrossEntropy && l.Loss != job.Binary; {
	case isNumber != (l.Task == Regress):
		return l, fmt.Errorf("`train.loss` %s does not go with `data.task` %s", l.Loss, l.Task)
	case l.Loss == job.Quantile && l.Shape != nil:
		return l, errors.New("quantiles need a label that is one number")
	case l.Loss == job.Quantile:
		if l.Quantiles = quantiles; quantiles == nil {
			l.Quantiles = []float64{0.5}
		}
	case l.Loss == job.CrossEntropy && l.Task == Classify:
		l.numberClasses(output)
	case l.Loss == job.CrossEntropy || l.Task == Classify && len(l.Classes) > 2:
		return l, fmt.Errorf("`train.loss` %s does not suit the label, which is read thus: %s", l.Loss, l.describe())
	case l.Task == Multilabel:
		l.number(width)
	}
	if l.Scores() != width || l.ScoresEach() == 1 && len(l.Shape) > 1 && len(output) > 1 && !sameAxes(l.Shape, output) {
		return l, fmt.Errorf("it has %d numbers a row, and the loss %s needs %d for the label, which is read thus: %s", width, l.Loss, l.Scores(), l.describe())
	}
	return l, nil
}

func (l *Label) fittingLoss(width int, quantiles []float64) string {
	switch {
	case l.Task == Regress && l.Shape == nil && width == len(quantiles):
		return job.Quantile
	case l.Task == Regress:
		return job.Squared
	case l.Task == Multilabel || width == l.Size():
		return job.Binary
	}
	return job.CrossEntropy
}

// numberClasses has the classes stand as a network's scores do: on the first axis after the batch or, if that does not fit, the last.
func (l *Label) numberClasses(output []int) {
	classes := sizeOf(output) / l.Size()
	if l.Shape == nil {
		l.number(classes)
		return
	}
	first := !l.Padded && len(output) > 0 && output[0] == classes && (len(l.Shape) == 1 || sameAxes(output[1:], l.Shape))
	l.ClassesLast = !first && len(output) > 1 && output[len(output)-1] == classes
	if classes > len(l.Classes) {
		l.Classes, l.Shares = numbered(classes), nil
	}
	if !l.ClassesLast {
		l.Shares = nil
	}
}

// number makes labels that are indices stand for those of so many scores, whichever of them the rows have.
// Others go in sorted order.
func (l *Label) number(classes int) {
	names, shares := numbered(classes), make([]float64, classes)
	if l.Names == nil && len(l.Classes) == 2 && l.Classes[0] > l.Classes[1] {
		slices.Reverse(l.Classes)
		slices.Reverse(l.Shares)
	}
	for i, class := range l.Classes {
		index, err := strconv.Atoi(cellparse.Key(class))
		if err != nil || index < 0 || index >= classes {
			return
		}
		shares[index] = l.Shares[i]
	}
	l.Classes, l.Shares = names, shares
}

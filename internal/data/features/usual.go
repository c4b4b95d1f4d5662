package features

import (
	"cmp"
	"math"
	"slices"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
)

// Usual is how a column's cells fell into a few bins in training, for [Spec.Drift].
//
// Bin 0 is for missing cells. A category then has one for unknown values, one for
// the other uncommon ones, and one for each of Common. Any other column measures
// its cells by a number, and has one bin up to each of Edges and one beyond them.
type Usual struct {
	Edges   []float32 `json:"edges,omitempty"`
	Common  []uint32  `json:"common,omitempty"` // indices
	Shares  []float32 `json:"shares"`
	Sampled int64     `json:"sampled"` // the cells that the shares rest on
}

const (
	missingBin = iota
	unknownBin
	uncommonBin
	firstCommonBin

	quantiles = 8
	maxBins   = 16
)

// mostlyUnknown is the edge of a text's measure, its share of unknown words.
const mostlyUnknown = 0.4

func (c *Column) binCount() int {
	if c.Type == TypeCategory {
		return firstCommonBin + len(c.Usual.Common)
	}
	return 2 + len(c.Usual.Edges)
}

// edges are those of a Usual, filled up with infinities.
type edges [quantiles]float32

func newEdges(some []float32) (e edges) {
	for i := copy(e[:], some); i < len(e); i++ {
		e[i] = float32(math.Inf(1))
	}
	return e
}

// bin searches without branches, which would be mispredicted.
func (e *edges) bin(x float32) int {
	i := 4 * bit(x > e[3])
	i += 2 * bit(x > e[(i+1)&7])
	return 1 + i + bit(x > e[i&7])
}

// measureVector returns the mean of the finite elements.
func measureVector(vector []float32, length int) float32 {
	var sum float64
	for _, x := range vector[:min(len(vector), length)] {
		if math.Abs(float64(x)) <= math.MaxFloat32 {
			sum += float64(x)
		}
	}
	return float32(sum / float64(length))
}

// measureImage returns the brightness, from 0 to 1, of a few thousand bytes.
func measureImage(pix []byte) float32 {
	sum, n := 0, 0
	for i, step := 0, len(pix)/4096*3+1; i < len(pix); i += step {
		sum, n = sum+int(pix[i]), n+1
	}
	return float32(sum) / float32(255*n)
}

func (s slot) textBin(text string, ids []int64, fitted bool) int {
	if text == "" {
		return missingBin
	}
	unknown := 0
	for _, id := range ids {
		// A word that came once stands, among the training rows, for those that new rows bring.
		unknown += bit(fitted && (id == UnknownWord || id >= int64(s.Text.Levels-s.Text.Once)))
	}
	return s.edges.bin(float32(unknown) / float32(max(len(ids), 1)))
}

// summarise fills in c.Usual from the profile's samples.
func (d *decider) summarise(c *Column, p *columnProfile) {
	if c.Sparse != nil {
		return
	}
	var counts [maxBins]int64
	present := p.Scalars.present()
	switch c.Type {
	case TypeSequence:
		return
	case TypeCategory:
		counts = c.summariseCategory(&p.Scalars)
	case TypeText:
		counts = c.summariseText(&p.Scalars)
	default:
		var points []point
		points, present = d.measures(c, p)
		counts = c.summariseMeasures(newDistribution(points))
	}
	for _, n := range counts {
		c.Usual.Sampled += n
	}
	share := float64(present) / float64(d.Rows)
	c.Usual.Shares = []float32{float32(1 - share)}
	for _, n := range counts[1:c.binCount()] {
		c.Usual.Shares = append(c.Usual.Shares, float32(share*float64(n)/float64(max(c.Usual.Sampled, 1))))
	}
}

// measures returns the sampled cells' numbers, and how many rows have one.
func (d *decider) measures(c *Column, p *columnProfile) (points []point, present int64) {
	switch c.Type {
	case TypeImage:
		for _, item := range p.Images.Tones.Items() {
			points = append(points, point{brightness(item.Value.on(c.Image.Backdrop)), item.Count})
		}
		return points, d.Rows
	case TypeVector:
		for _, item := range p.Vectors.Sample.Items() {
			points = append(points, point{float64(measureVector(item.Value, len(c.Numbers))), item.Count})
		}
		return points, p.Vectors.Lists - p.Vectors.Lengths[0]
	case TypeDate:
		for _, item := range p.Scalars.Sample.Items() {
			if seconds, err := c.Spelling.time(item.Value); isTime(item.Value) && err == nil {
				points = append(points, point{float64(partsOf(seconds)[0]), item.Count})
			}
		}
		return points, p.Scalars.Times
	}
	return c.sampleNumbers(&p.Scalars), p.Scalars.numbers() + int64(bit(c.Type == TypeBoolean))*p.Scalars.Words
}

func (c *Column) summariseMeasures(d distribution) (counts [maxBins]int64) {
	// A small sample has fewer bins, so that each has some ten cells.
	parts := min(d.total/10, quantiles)
	for i := int64(1); i < parts; i++ {
		c.Usual.Edges = append(c.Usual.Edges, float32(d.rank(d.total*i/parts)))
	}
	if c.Type == TypeBoolean {
		c.Usual.Edges = []float32{0}
	}
	c.Usual.Edges = slices.Compact(c.Usual.Edges)
	e := newEdges(c.Usual.Edges)
	for _, p := range d.points {
		counts[e.bin(float32(p.x))] += p.count
	}
	return counts
}

func (c *Column) summariseText(p *scalarProfile) (counts [maxBins]int64) {
	c.Usual.Edges = []float32{mostlyUnknown}
	s := newSlot(c).withIndices()
	for _, item := range p.Sample.Items() {
		text := item.Value.String()
		counts[s.textBin(text, s.appendWords(nil, text), len(c.Vocabulary) > 0)] += item.Count
	}
	return counts
}

func (c *Column) validUsual() bool {
	u := &c.Usual
	unknown := func(index uint32) bool { return index == 0 || int(index) > len(c.Vocabulary) }
	return len(u.Edges) < quantiles && len(u.Common) <= maxBins-firstCommonBin && !slices.ContainsFunc(u.Common, unknown) &&
		(len(u.Shares) == 0 || len(u.Shares) == c.binCount())
}

func (c *Column) summariseCategory(p *scalarProfile) (counts [maxBins]int64) {
	byIndex, barely := map[uint32]int64{}, p.barelyKnown()
	for _, item := range p.Sample.Items() {
		i, known := slices.BinarySearch(c.Vocabulary, cellparse.Key(item.Value.String()))
		byIndex[uint32((i+1)*bit(known && !barely[c.Vocabulary[i]]))] += item.Count
	}
	// A value that was picked for coming a few times by chance would seem to fall.
	const leastCommon = 10
	for index, n := range byIndex {
		if index > 0 && n >= leastCommon {
			c.Usual.Common = append(c.Usual.Common, index)
		}
	}
	slices.SortFunc(c.Usual.Common, func(a, b uint32) int { return cmp.Or(cmp.Compare(byIndex[b], byIndex[a]), cmp.Compare(a, b)) })
	c.Usual.Common = c.Usual.Common[:min(len(c.Usual.Common), maxBins-firstCommonBin)]
	bins := c.categoryBins()
	for index, n := range byIndex {
		counts[bins[index]] += n
	}
	return counts
}

// barelyKnown returns the values that would be unknown with one row fewer. Their
// rows stand for the unknown values that new data has by chance.
func (p *scalarProfile) barelyKnown() map[string]bool {
	words, exact := p.values()
	barely, least := map[string]bool{}, leastCount(words)
	for _, w := range words {
		if exact && w.Count == least {
			barely[w.Text] = true
		}
	}
	return barely
}

// categoryBins returns the bin of index 0 and of each known value.
func (c *Column) categoryBins() []uint8 {
	bins := slices.Repeat([]uint8{uncommonBin}, 1+len(c.Vocabulary))
	bins[0] = unknownBin
	for i, index := range c.Usual.Common {
		bins[index] = uint8(firstCommonBin + i)
	}
	return bins
}

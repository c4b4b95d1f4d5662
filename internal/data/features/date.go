package features

import (
	"math"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/data/cellparse"
)

// partNames are the numbers that a date can become. Cycles are points on a
// circle, so that December lies beside January.
var partNames = [...]string{
	"days", "year_sin", "year_cos", "day_of_month", "week_sin", "week_cos", "weekend", "day_sin", "day_cos",
}

type dateParts [len(partNames)]float32

// partsOf works in UTC.
func partsOf(seconds float64) dateParts {
	const day, year = 24 * 60 * 60, 365.25
	t := cellparse.UTC(seconds)
	days := seconds / day
	sinceMonday := (int(t.Weekday()) + 6) % 7
	yearSin, yearCos := onCircle(float64(t.YearDay()-1) / year)
	weekSin, weekCos := onCircle(float64(sinceMonday) / 7)
	daySin, dayCos := onCircle(float64(t.Unix()%day) / day)
	return dateParts{
		float32(days), yearSin, yearCos, float32(t.Day()), weekSin, weekCos, float32(bit(sinceMonday >= 5)), daySin, dayCos,
	}
}

// dateOf spells days since 1970. In a float32, the last second of 9999 rounds up to the next year.
func dateOf(days float32) string {
	return cellparse.UTC(float64(min(days, lastDay)) * 24 * 60 * 60).Format(time.DateOnly)
}

// onCircle rounds, so that noon's sine is midnight's and not noise to be scaled up.
func onCircle(turns float64) (sin, cos float32) {
	s, c := math.Sincos(2 * math.Pi * turns)
	return float32(int32(s*1e6)) / 1e6, float32(int32(c*1e6)) / 1e6
}

// partIndices gives -1 for an unknown name.
func partIndices(names []string) []int {
	indices := make([]int, len(names))
	for i, name := range names {
		indices[i] = slices.Index(partNames[:], name)
	}
	return indices
}

func (d *decider) decideDate(c *columnProfile) (Column, error) {
	p := &c.Scalars
	spelling, err := d.dateSpelling(c.Name, p)
	if err != nil {
		return Column{}, err
	}
	var sampled []dateParts
	var days []point
	for _, item := range p.Sample.Items() {
		if seconds, err := spelling.time(item.Value); isTime(item.Value) && err == nil {
			parts := partsOf(seconds)
			sampled, days = append(sampled, parts), append(days, point{float64(parts[0]), item.Count})
		}
	}
	if len(sampled) == 0 {
		return Column{}, errNoneOfType(c, TypeDate)
	}
	column := Column{Type: TypeDate, Spelling: spelling, Indicator: p.Times < d.Rows}
	column.Placeholders = placeholdersIn(slices.Clone(days))
	var points [len(partNames)][]point
	var spans [len(partNames)]span
	for row, parts := range sampled {
		if slices.Contains(column.Placeholders, parts[0]) {
			continue
		}
		for i, x := range parts {
			points[i] = append(points[i], point{float64(x), days[row].count})
			spans[i].add(float64(x))
		}
	}
	for i, name := range partNames {
		if spans[i].Low < spans[i].High {
			column.Parts = append(column.Parts, name)
			column.Numbers = append(column.Numbers, fitScaling(points[i], spans[i]))
		}
	}
	if column.numbers() == 0 {
		return Column{}, errConstant
	}
	d.warnOfStrays(c, TypeDate, p.Times, func(v cellparse.Value) bool { return !isTime(v) })
	return column, nil
}

func (e *encoder) encodeDates(s slot, column arrow.Array) {
	indices := partIndices(s.Parts)
	var unparsed int64
	for row := range e.rows {
		var parts dateParts
		v := cellparse.AsTime(e.reader.Read(cellparse.At(column, row)))
		if isTime(v) {
			seconds, err := s.Spelling.time(v)
			if err != nil {
				e.reject(row, s.Name, err)
				continue
			}
			parts = partsOf(seconds)
		} else if v.Kind != cellparse.Missing {
			unparsed++
		}
		e.counts[bit(isTime(v))*s.edges.bin(parts[0])]++
		placeholder := -1
		if isTime(v) {
			placeholder = slices.Index(s.Placeholders, parts[0])
		}
		missing := !isTime(v) || placeholder >= 0
		dst := e.at(row, s)
		for i, part := range indices {
			dst = putNumber(dst, e.value(&s.Numbers[i], parts[part], missing))
		}
		if s.Indicator {
			dst = putFlag(dst, missing)
		}
		s.putPlaceholders(dst, placeholder)
	}
	count(&e.out.Unparsed, s.Name, unparsed)
}

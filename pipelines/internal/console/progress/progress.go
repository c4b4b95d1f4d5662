// Package progress shows how far a job has come: a bar on a terminal, and plain lines elsewhere.
package progress

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"time"

	"golang.org/x/term"
)

// quietFor is the longest that a log goes without a line.
const quietFor = 30 * time.Second

// Display writes progress. It is for one goroutine at a time.
type Display struct {
	out io.Writer
	// width is the terminal's, or 0 if out is not one.
	width   int
	now     func() time.Time
	stage   string
	staged  time.Time
	printed time.Time
	// The rate is measured from the first status that showed any training.
	firstEpoch float64
	firstAt    time.Time
}

// New makes a display on out.
func New(out io.Writer) *Display {
	d := &Display{out: out, now: time.Now}
	if file, ok := out.(*os.File); ok && os.Getenv("TERM") != "dumb" {
		d.width, _, _ = term.GetSize(int(file.Fd()))
	}
	return d
}

// Stage names the work that goes on while there is no training to show.
func (d *Display) Stage(title string) {
	d.stage, d.staged = title, d.now()
	if d.printed.IsZero() {
		d.printed = d.staged
	}
}

// Round is a finished round.
type Round struct {
	Epoch      float64
	Epochs     int
	Unit       string // what an epoch is called
	Loss, Rate float64
	Validation string
}

// Round prints a line for a round that ends an epoch or was validated.
func (d *Display) Round(r Round) {
	if r.Validation == "" && r.Epoch != math.Trunc(r.Epoch) {
		return
	}
	line := fmt.Sprintf("%s %.4g/%d  loss %.4f", cmp.Or(r.Unit, "epoch"), r.Epoch, r.Epochs, r.Loss)
	if r.Rate < math.Inf(1) { // a round has no length if it ended on a host whose clock is behind
		line += "  " + Short(r.Rate) + " rows/s"
	}
	if r.Validation != "" {
		line += "  validation " + r.Validation
	}
	d.println(line)
}

// Status is how far training has come. Epoch is 0 before it begins.
type Status struct {
	Epoch      float64
	Epochs     int
	Unit       string
	Rows, Loss float64
	// Done is the share that is finished of a stage other than training, or 0 if that is not known.
	Done float64
}

// Update redraws the bar or, in a log that has been quiet for long, adds a line.
func (d *Display) Update(s Status) {
	line, bar := d.describe(s), ""
	if d.width == 0 {
		if d.now().Sub(d.printed) >= quietFor {
			d.println(line)
		}
		return
	}
	if s.Epoch > 0 {
		s.Done = s.Epoch / float64(s.Epochs)
	}
	if cells := min(30, d.width-len(line)-4); s.Done > 0 && cells >= 5 {
		filled := min(cells, int(float64(cells)*s.Done))
		bar = "[" + strings.Repeat("=", filled) + strings.Repeat(" ", cells-filled) + "] "
	}
	_, _ = fmt.Fprintf(d.out, "\r%.*s\x1b[K", d.width-1, bar+line)
}

func (d *Display) describe(s Status) string {
	if s.Epoch == 0 {
		elapsed := d.now().Sub(d.staged)
		line := fmt.Sprintf("%s... %s", d.stage, elapsed.Round(time.Second))
		if s.Done == 0 {
			return line
		}
		left := time.Duration(float64(elapsed) * max(0, 1/s.Done-1))
		return fmt.Sprintf("%s  %d%%  %s left", line, int(100*s.Done), left.Round(time.Second))
	}
	line := fmt.Sprintf("%s %.2f/%d  loss %.4f", cmp.Or(s.Unit, "epoch"), s.Epoch, s.Epochs, s.Loss)
	if d.firstAt.IsZero() || s.Epoch <= d.firstEpoch {
		d.firstEpoch, d.firstAt = s.Epoch, d.now()
		return line
	}
	perSecond := (s.Epoch - d.firstEpoch) / d.now().Sub(d.firstAt).Seconds()
	left := time.Duration(max(0, float64(s.Epochs)-s.Epoch) / perSecond * float64(time.Second))
	return fmt.Sprintf("%s  %s rows/s  %s left", line, Short(perSecond*s.Rows), left.Round(time.Second))
}

// Clear removes the bar, so that others can print.
func (d *Display) Clear() {
	if d.width > 0 {
		_, _ = io.WriteString(d.out, "\r\x1b[K")
	}
}

func (d *Display) println(line string) {
	d.Clear()
	_, _ = fmt.Fprintln(d.out, line)
	d.printed = d.now()
}

// Short gives a count to three digits, as in 61.2k.
func Short(n float64) string {
	digits, prefix := scaled(n)
	return digits + prefix
}

// Bytes gives a size to three digits, as in 61.2 kB.
func Bytes(n int64) string {
	digits, prefix := scaled(float64(n))
	return digits + " " + prefix + "B"
}

func scaled(n float64) (digits, prefix string) {
	unit := 0
	for ; n >= 999.5 && unit < 4; unit++ {
		n /= 1000
	}
	return fmt.Sprintf("%.3g", n), []string{"", "k", "M", "G", "T"}[unit]
}

package orcio

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"

	"github.com/gradbeam/gradbeam/internal/base/zone"
	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
)

// The kinds of stream.
const (
	presentStream    = 0
	dataStream       = 1
	lengthStream     = 2
	dictionaryStream = 3
	secondaryStream  = 5
)

// The encodings, as bits.
const (
	dictionaryEncoding = 1
	secondEncoding     = 2
)

type streamKey struct{ column, kind int64 }

// A stripeReader decodes some columns of a stripe, a batch at a time.
type stripeReader struct {
	*file
	places      map[streamKey][2]int64 // each stream's offset and length
	encodings   []message
	zone        *time.Location // the writer's
	bufferBytes int64
	batchRows   int64
	// rowBytes adds up what the decoders expect a row to take.
	rowBytes     int64
	droppedNanos bool

	columns  *arrow.Schema
	present  func(n int, parent mask) mask // of whole rows
	decoders []decoder
	rows     int64
}

func (f *file) readStripe(index int, wanted []*column, first int64, emit typed.Emit) error {
	format := fmt.Sprintf("ORC, at stripe %d", index+1)
	s, err := typed.Guard(f.path, format, func() (*stripeReader, error) { return f.openStripe(index, wanted), nil })
	for done := int64(0); err == nil && done < s.rows; done += s.batchRows {
		var record arrow.RecordBatch
		record, err = typed.Guard(f.path, format, func() (arrow.RecordBatch, error) { return s.next(min(s.batchRows, s.rows-done)), nil })
		if err == nil {
			err = emit(record, first+done)
		}
	}
	return err
}

func (f *file) openStripe(index int, wanted []*column) *stripeReader {
	place := f.stripes[index]
	// A run of two bytes holds 1,040 booleans, and it packs well too. Only this bounds a file of which no stream is read.
	if place.rows>>24 > place.dataBytes {
		fail("it counts more rows than its bytes could hold")
	}
	end := place.offset + place.indexBytes + place.dataBytes
	footer := f.message(end, place.footerBytes)
	s := &stripeReader{file: f, places: map[streamKey][2]int64{}, encodings: footer.children(encodingsField), zone: time.UTC, rows: place.rows}
	offset := place.offset
	for _, m := range footer.children(streamsField) {
		s.places[streamKey{m.count(columnField), m.count(kindField)}] = [2]int64{offset, m.count(lengthField)}
		if offset += m.count(lengthField); offset > end {
			fail("its streams are longer than the stripe")
		}
	}
	var fields []arrow.Field
	streams := int64(1)
	for _, top := range wanted {
		fields = append(fields, top.field())
		for c := range top.all {
			if streams += 2; c.kind == timestampKind {
				s.zone = zoneNamed(footer.text(zoneField))
			}
		}
	}
	s.columns = arrow.NewSchema(fields, nil)
	s.bufferBytes = min(max(allBufferBytes/streams, leastBufferBytes), mostBufferBytes)
	s.present = func(int, mask) mask { return nil }
	if !slices.Contains(wanted, f.root) {
		s.present = s.presence(f.root)
	}
	for _, c := range wanted {
		s.decoders = append(s.decoders, s.decoder(c))
	}
	s.batchRows = gather.RowsOfSize(s.rowBytes, len(wanted))
	return s
}

func zoneNamed(name string) *time.Location {
	if name == "" || name == "UTC" || name == "GMT" || name == "Etc/UTC" {
		return time.UTC
	}
	// Java still writes these, which the zone database lacks.
	aliases := map[string]string{
		"PST": "America/Los_Angeles", "CST": "America/Chicago", "IST": "Asia/Kolkata", "JST": "Asia/Tokyo", "CTT": "Asia/Shanghai",
	}
	location, ok := zone.Named(cmp.Or(aliases[name], name))
	if !ok {
		fail("its time zone is %q, which is not known", name)
	}
	return location
}

func (s *stripeReader) next(rows int64) arrow.RecordBatch {
	present := s.present(int(rows), nil)
	cols := make([]arrow.Array, len(s.decoders))
	for i, decode := range s.decoders {
		cols[i] = array.MakeFromData(decode(int(rows), present))
	}
	return array.NewRecordBatch(s.columns, cols, rows)
}

// open gives an empty stream for one that the writer left out.
func (s *stripeReader) open(c *column, kind int64) *stream {
	const usualRatio = 4
	place := s.places[streamKey{int64(c.id), kind}]
	s.rowBytes += usualRatio * place[1] / max(s.rows, 1)
	return s.stream(place[0], place[1], s.bufferBytes)
}

func (s *stripeReader) encoding(c *column) message {
	if c.id >= len(s.encodings) || s.encodings[c.id].count(kindField) > dictionaryEncoding|secondEncoding {
		fail("column %q has no known encoding", c.name)
	}
	return s.encodings[c.id]
}

func (s *stripeReader) integers(c *column, kind int64, signed bool) *intRuns {
	return &intRuns{stream: s.open(c, kind), signed: signed, version2: s.encoding(c).count(kindField)&secondEncoding != 0}
}

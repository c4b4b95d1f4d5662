package parquetio

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/parquet"
	pqfile "github.com/apache/arrow-go/v18/parquet/file"
	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/arrow-go/v18/parquet/pqarrow"

	"github.com/gradbeam/gradbeam/io/internal/gather"
	"github.com/gradbeam/gradbeam/io/internal/typed"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/io/table"
)

const (
	magic          = "PAR1"
	encryptedMagic = "PARE"
	maxPageBytes   = 512 << 20
	// Each column is streamed through a buffer of its own.
	allBufferBytes                    = 8 << 20
	leastBufferBytes, mostBufferBytes = 4 << 10, 256 << 10
)

// isParquet looks past the magic, which a CSV header could start with too: a page
// or the footer follows, and either starts with this byte of Thrift.
func isParquet(head []byte) bool {
	return len(head) > 8 && (string(head[:4]) == magic && (head[4] == 0x15 || slices.Contains(head, 0)) || string(head[:4]) == encryptedMagic && slices.Contains(head[:9], 0))
}

// A file is an open one.
type file struct {
	path      string
	stored    *checkedFile
	allocator typed.Allocator
	calendar  typed.Calendar
	meta      *metadata.FileMetaData
	props     *parquet.ReaderProperties
	reader    *pqarrow.FileReader
	// The columns that the library reads as another type.
	int96     []string
	durations map[string]arrow.DataType
}

func open(ctx context.Context, piece table.Piece) (*file, error) {
	stored, err := storage.Open(ctx, piece.Path)
	if err != nil {
		return nil, err
	}
	f := &file{path: piece.Path, stored: &checkedFile{Reader: stored}, allocator: typed.AllocatorFor(stored.Size())}
	f.props = parquet.NewReaderProperties(f.allocator)
	f.props.BufferedStreamEnabled, f.props.PageStreamingEnabled = true, true
	f.props.MaxCompressedPageSize, f.props.MaxUncompressedPageSize = maxPageBytes, maxPageBytes
	if err = gather.CheckUnchanged(piece, stored.Size()); err == nil {
		f.reader, err = guard(f, func() (*pqarrow.FileReader, error) { return f.start(ctx) })
	}
	if err != nil {
		return nil, errors.Join(err, stored.Close())
	}
	f.disguiseDurations()
	return f, nil
}

func guard[T any](f *file, call func() (T, error)) (T, error) {
	return typed.Guard(f.path, "Parquet", call)
}

func (f *file) start(ctx context.Context) (_ *pqarrow.FileReader, err error) {
	if f.meta, err = f.readFooter(ctx); err != nil {
		return nil, err
	}
	if f.calendar, err = typed.ParquetCalendar(f.footerValue, f.meta.Schema.Root().Name()); err != nil {
		return nil, err
	}
	f.meta.SetSourceFileSize(f.stored.Size())
	r, err := pqfile.NewParquetReader(f.stored, pqfile.WithReadProps(f.props), pqfile.WithMetadata(f.meta))
	if err != nil {
		return nil, err
	}
	return pqarrow.NewFileReader(r, pqarrow.ArrowReadProperties{}, f.allocator)
}

func (f *file) footerValue(key string) (value string, ok bool) {
	for _, pair := range f.meta.KeyValueMetadata() {
		if pair.Key == key {
			return pair.GetValue(), true
		}
	}
	return "", false
}

func (f *file) schema() (*arrow.Schema, error) {
	return guard(f, func() (*arrow.Schema, error) {
		schema, err := f.reader.Schema()
		if err != nil {
			return nil, err
		}
		return typed.Declare(f.withTimes(schema).Fields(), f.footerValue), nil
	})
}

// leaves returns the stored columns that make up the wanted ones. With none it
// gives the first, by which the rows are counted.
func (f *file) leaves(want *arrow.Schema) (leaves []int) {
	for leaf := range f.meta.Schema.NumColumns() {
		if _, ok := table.FindColumn(want, f.meta.Schema.ColumnRoot(leaf).Name()); ok {
			leaves = append(leaves, leaf)
		}
	}
	if len(leaves) == 0 {
		return []int{0}
	}
	return leaves
}

// records reads a row group in batches of a bounded size.
func (f *file) records(ctx context.Context, group int, leaves []int) (pqarrow.RecordReader, error) {
	// Repeated values may be stored in almost no space. This is what the library holds for each.
	const valueBytes, workingBytes = 8, 32
	meta := f.meta.RowGroups[group]
	f.props.BufferSize = min(max(allBufferBytes/int64(len(leaves)), leastBufferBytes), mostBufferBytes)
	f.stored.chunks = map[int64]*chunk{}
	var rowBytes float64
	for _, leaf := range leaves {
		stored := meta.Columns[leaf].MetaData
		c, err := f.startChunk(ctx, group, leaf)
		if err != nil {
			return nil, err
		}
		perRow := float64(stored.NumValues) / float64(meta.NumRows)
		needed := sizeOf(perRow * float64(max(workingBytes, c.entryBytes)))
		if err := f.allocator.Check(fmt.Sprintf("a row of column %q", c.column), needed); err != nil {
			return nil, err
		}
		unpacked := perRow * float64(max(valueBytes, c.entryBytes, c.packedBytes))
		rowBytes += max(float64(stored.TotalUncompressedSize)/float64(meta.NumRows), unpacked)
	}
	f.reader.Props.BatchSize = gather.RowsOfSize(sizeOf(rowBytes), len(leaves))
	// Unless it is told that no page index is needed, the library looks for every column's as it opens each.
	if err := f.reader.ParquetReader().GetPageIndexReader().WillNeed([]int32{int32(group)}, nil, metadata.PageIndexSelection{}); err != nil {
		return nil, err
	}
	return f.reader.GetRecordReader(ctx, leaves, []int{group})
}

// startChunk checks a column's first page, and has the others checked as they are read.
func (f *file) startChunk(ctx context.Context, group, leaf int) (*chunk, error) {
	stored := f.meta.RowGroups[group].Columns[leaf].MetaData
	start := stored.DataPageOffset
	if at := stored.GetDictionaryPageOffset(); at > 0 && at < start {
		start = at
	}
	if start < 0 || start > f.stored.Size() || f.meta.RowGroups[group].NumRows < 0 {
		return nil, errors.New("its footer is damaged")
	}
	c := &chunk{
		ctx: ctx, file: f.stored.Reader, allocator: f.allocator, readAhead: f.props.BufferSize,
		column: f.meta.Schema.ColumnRoot(leaf).Name(), values: stored.NumValues,
		offset: start, passed: start, end: start + stored.TotalCompressedSize,
	}
	f.stored.chunks[start] = c
	return c, c.passPage()
}

// sizeOf keeps a product of a file's claims from overflowing.
func sizeOf(bytes float64) int64 { return int64(min(bytes, 1<<62)) }

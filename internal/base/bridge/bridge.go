// Package bridge carries what gradbeam's own drivers need of io/table and
// io/storage, and users are not promised.
//
// Those packages fill in the variables. Since they import this one, it cannot
// name their types: internal/store/tables does, and is the one to call.
package bridge

import (
	"context"

	"github.com/apache/arrow-go/v18/arrow"
)

// Functions of io/table, whose types are in internal/store/tables.
var (
	DescribeRest any
	EmptyBatch   any
	Groups       any
	OutputOf     any
	PartitionOf  any
)

// Functions of io/storage, whose types are in the packages of io that call them.
var (
	ListingWith any
	ListingOf   any
	Covers      func(pattern, file string) bool
)

// Keys in Arrow's metadata.
const (
	// SeparatorKey is where a text format records its separator. A semicolon hints at decimal commas.
	SeparatorKey = "gradbeam.separator"
	// ImageKey marks a column of images, with ImageFiles or with the shape of their pixels.
	// ShapeKey holds, as JSON, the shape of the arrays that a column has as flat lists.
	ShapeKey   = "gradbeam.shape"
	ImageKey   = "gradbeam.image"
	ImageFiles = "file"
	// PartitionKey marks a column by which a table is partitioned.
	PartitionKey = "gradbeam.partition"
	// NestedKey marks a column that repeats a field of a struct column.
	NestedKey = "gradbeam.nested"
)

// LedgerName is that of the hidden folder in which a driver keeps its record of an output.
const LedgerName = "_ledger"

// An Output is a table.Sink as a driver sees it. Workers write parts, which
// become the output when they are assembled. B is table.Batch and S is table.Summary.
type Output[B, S any] interface {
	// Resolve returns the output's format. It refuses a path that cannot be the
	// output, such as a folder of another program's parts, and changes nothing.
	Resolve(ctx context.Context) (format string, err error)
	// Prepare checks, before a job, that the output can be written, and withdraws a folder's _SUCCESS.
	Prepare(ctx context.Context) error
	// NewWriter puts run, unless it is 0, into the parts' names. allow is asked just before
	// each file is committed, which keeps a worker of an abandoned job from adding any.
	NewWriter(run int, allow func(context.Context) error) Writer[B, S]
	// Summarise adds up the parts, and fails if they hold too many rejects, or nothing else.
	Summarise(parts []Part[S]) (S, error)
	// Assemble makes the parts, and nothing else, the output: it joins them into the single file, or
	// removes a folder's other parts. It does not write _SUCCESS. If Summarise fails, it changes nothing.
	Assemble(ctx context.Context, parts []Part[S]) (S, error)
	// Discard removes what a failed or cancelled job wrote. A single file from an earlier
	// job stays as it was. A folder loses _SUCCESS, and all of gradbeam's parts but those to keep.
	Discard(ctx context.Context, keep ...Part[S]) error
	// LostParts returns the parts of which a file is not in the folder.
	LostParts(ctx context.Context, parts []Part[S]) ([]Part[S], error)
	// CopyPart writes a copy of a folder's part that has only the rows and rejects of the input files that keep
	// accepts and, unless schema is nil, has its columns. The old part stays until Assemble is called without it.
	CopyPart(ctx context.Context, old Part[S], keep func(file int64) bool, schema *arrow.Schema) (Part[S], error)
	// PartColumns gives the columns that a folder's part was written with.
	PartColumns(ctx context.Context, p Part[S]) (*arrow.Schema, error)
}

// A Writer does one worker's share of writing.
type Writer[B, S any] interface {
	// Write adds a batch. It commits a part when one is full.
	Write(ctx context.Context, batch B) error
	// Flush commits what is held, and returns the parts made since the last call.
	Flush(ctx context.Context) ([]Part[S], error)
}

// A Part is the receipt for consecutive batches that a [Writer] has committed.
type Part[S any] struct {
	Name    string // of its files, without extension, after its key=value folders if it has any
	Summary S
	Files   []FileRows // the input files that its rows came from, in order

	// The rest is known only of a part that a job has just written.
	Size   int64    // of its file of rows
	Turn   [3]int64 // the file and row at which its split begins, and its first batch's number there
	Schema []byte
}

// FileRows counts what one input file gave to a part.
type FileRows struct {
	File          int64 // its rank in the listing
	Rows, Rejects int64
}

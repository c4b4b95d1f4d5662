package ledger

import (
	"encoding/binary"
	"encoding/json"
	"iter"
	"slices"
	"time"

	"github.com/gradbeam/gradbeam/io/storage"
)

// Files is a list of files in about a third of a slice's memory, since a ledger
// can have millions. Each is varints, and then the end of its path that the
// path before it lacks. In JSON it is an array.
type Files struct{ packed []byte }

// Pack returns the list of these files.
func Pack(files []File) Files {
	var packed []byte
	var last Path
	for _, f := range files {
		shared := 0
		for shared < min(len(last), len(f.Path)) && last[shared] == f.Path[shared] {
			shared++
		}
		for _, n := range [...]int64{
			int64(shared), int64(len(f.Path) - shared), f.Size, f.Modified.Unix(), int64(f.Modified.Nanosecond()),
			f.Stamp, int64(f.Checksum), int64(f.Partition), f.Rank, f.Rows, f.Rejects,
		} {
			packed = binary.AppendVarint(packed, n)
		}
		packed, last = append(packed, f.Path[shared:]...), f.Path
	}
	return Files{slices.Clone(packed)} // without its spare room
}

// All ranges over the files.
func (l Files) All() iter.Seq[File] {
	return func(yield func(File) bool) {
		rest := l.packed
		next := func() int64 {
			n, width := binary.Varint(rest)
			rest = rest[width:]
			return n
		}
		for f := (File{}); len(rest) > 0; {
			shared, own := next(), next()
			f.Size, f.Modified = next(), time.Unix(next(), next()).UTC()
			f.Stamp, f.Checksum, f.Partition = next(), storage.Checksum(next()), uint64(next())
			f.Rank, f.Rows, f.Rejects = next(), next(), next()
			f.Path, rest = f.Path[:shared]+Path(rest[:own]), rest[own:]
			if !yield(f) {
				return
			}
		}
	}
}

// MarshalJSON implements [json.Marshaler].
func (l Files) MarshalJSON() ([]byte, error) { return json.Marshal(slices.Collect(l.All())) }

// UnmarshalJSON implements [json.Unmarshaler].
func (l *Files) UnmarshalJSON(text []byte) error {
	var files []File
	err := json.Unmarshal(text, &files)
	*l = Pack(files)
	return err
}

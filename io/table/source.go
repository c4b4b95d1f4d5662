package table

// A Source names input. It is plain data, which can sit in a DoFn.
type Source struct {
	Path    string            // a file, folder or glob, on any store
	Format  string            // "" detects it from the content
	Options map[string]string // the format's settings, such as "separator"
	// Columns, if set, names the only columns that are needed. A columnar
	// format leaves the others unread; other formats still give them.
	Columns []string
}

// A Split is a unit of reading: a range of one file, or a group of small
// files. It is plain data with a registered coder. Its fields are for formats.
type Split struct {
	Source Source // with Format filled in
	Pieces []Piece
	Schema []byte // the source's columns, as an Arrow IPC stream
	Detail []byte // the format's own
}

// A Piece is a file, or a range of one.
type Piece struct {
	Path string
	Rank int64 // the file's position in the sorted listing
	Size int64 // of the whole file, as stored
	// Folders names the folders between the source's path and the file.
	Folders []string
	// Start and End bound the range, in the format's own units. Both are 0
	// for a whole file.
	Start, End int64
	// Row and Line count the records and lines before Start.
	Row, Line int64
}

// Origins returns the origins of n consecutive rows of the piece's file.
func (p Piece) Origins(first int64, n int) []Origin {
	origins := make([]Origin, n)
	for i := range origins {
		origins[i] = Origin{File: p.Rank, Row: first + int64(i)}
	}
	return origins
}

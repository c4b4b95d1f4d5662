package ledger

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"regexp"
	"slices"

	"github.com/gradbeam/gradbeam/internal/base/bridge"
	"github.com/gradbeam/gradbeam/io/storage"
)

// formatVersion rises when older builds would misread the file.
const formatVersion = 1

// Dir returns the hidden folder, in an output folder, that holds the ledger.
func Dir(out string) string { return storage.Join(out, bridge.LedgerName) }

func pathIn(out string) string { return storage.Join(Dir(out), "ledger.jsonl") }

// The file is JSON Lines: this, and then a line for each part.
type header struct {
	Version int `json:"version"`
	*Ledger
	PartCount int `json:"parts"`
}

// Read returns the ledger of an output folder, which is empty if there is none.
func Read(ctx context.Context, out string) (*Ledger, error) {
	path := pathIn(out)
	file, err := storage.Open(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return new(Ledger), nil
	}
	if err != nil {
		return nil, err
	}
	defer file.Close()
	l, err := decode(file)
	if _, damaged := errors.AsType[damage](err); damaged {
		return nil, fmt.Errorf("%s is damaged: %w\nrestore it, or remove it to drop the folder's scores and start again", path, err)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	return l, nil
}

type damage struct{ error }

func decode(r io.Reader) (*Ledger, error) {
	lines := bufio.NewReader(r)
	line, err := readLine(lines)
	if err != nil {
		return nil, err
	}
	// Another version may give any other key another meaning.
	var first struct{ Version int }
	if json.Unmarshal(line, &first) == nil && first.Version > formatVersion {
		return nil, fmt.Errorf("it has format version %d, and this gradbeam reads up to %d (upgrade gradbeam)", first.Version, formatVersion)
	}
	h := header{Ledger: new(Ledger)}
	if json.Unmarshal(line, &h) != nil || h.Version != formatVersion || h.Format == "" || len(h.Runs) == 0 {
		return nil, damage{errors.New("line 1 is not a ledger's header")}
	}
	for number := 2; ; number++ {
		if line, err = readLine(lines); err != nil {
			return nil, err
		}
		if len(line) == 0 {
			break
		}
		if len(bytes.TrimSpace(line)) == 0 { // an editor's
			continue
		}
		var p Part
		if json.Unmarshal(line, &p) != nil || !h.holds(p) {
			return nil, damage{fmt.Errorf("line %d does not describe a part", number)}
		}
		h.Parts = append(h.Parts, p)
	}
	if len(h.Parts) != h.PartCount {
		return nil, damage{fmt.Errorf("it lists %d parts of %d", len(h.Parts), h.PartCount)}
	}
	return h.Ledger, nil
}

// readLine gives nothing at the end.
func readLine(r *bufio.Reader) ([]byte, error) {
	line, err := r.ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return line, err
}

// A part's name becomes a path, so it must be one that we would give.
var partName = regexp.MustCompile(`^([^/=\\]+=[^/\\]+/)*part-[\d-]*[0-9a-f]{16}$`)

// maxPartRows is far above what a part holds.
const maxPartRows = 1 << 30

func (l *Ledger) holds(p Part) bool {
	files := slices.Collect(p.Files.All())
	return partName.MatchString(p.Name) && len(files) > 0 &&
		slices.ContainsFunc(l.Runs, func(r Run) bool { return r.Number == p.Run }) &&
		!slices.ContainsFunc(files, func(f File) bool {
			return f.Path == "" || min(f.Rows, f.Rejects) < 0 || max(f.Rows, f.Rejects) > maxPartRows
		})
}

// Write replaces the ledger of an output folder, if allow, asked at the last
// moment, lets it.
func (l *Ledger) Write(ctx context.Context, out string, allow func(context.Context) error) error {
	file, err := storage.Create(ctx, pathIn(out))
	if err != nil {
		return err
	}
	defer file.Abort()
	if err := l.encode(file); err != nil {
		return err
	}
	if err := allow(ctx); err != nil {
		return err
	}
	return file.Commit()
}

func (l *Ledger) encode(w io.Writer) error {
	buffered := bufio.NewWriter(w)
	lines := json.NewEncoder(buffered)
	lines.SetEscapeHTML(false)
	if err := lines.Encode(header{formatVersion, l, len(l.Parts)}); err != nil {
		return err
	}
	for _, p := range l.Parts {
		if err := lines.Encode(p); err != nil {
			return err
		}
	}
	return buffered.Flush()
}

package features

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/cellparse"
	"github.com/gradbeam/gradbeam/internal/data/sketch"
	"github.com/gradbeam/gradbeam/io/table"
)

// A Profile summarises training rows in bounded memory. The same rows give the
// same Spec in any order, however they were batched and merged. The zero value
// is empty.
type Profile struct{ state profileState }

// profileState and the types in it export their fields for encoding/gob.
type profileState struct {
	Rows       int64 // profiled
	NoLabel    int64 // left out
	NoWeight   int64 // left out
	Semicolons bool
	Commas     bool
	Typed      bool // some column is stored as more than text
	Labels     []labelProfile
	Weight     sketch.Sum
	Columns    map[string]*columnProfile // by the names that columnKeys gives
}

type columnProfile struct {
	Name     string
	Position int
	Rows     int64  // in which the column exists
	Asked    string // the type that the options or the reader gave it
	Unused   string // why the column is not looked at
	Meaning  table.Meaning
	Names    []string // of its declared classes
	Scalars  scalarProfile
	// Literals are the cells that spell a missing value, but are declared to be words.
	Literals scalarProfile
	// Durations are those of Scalars that can be read so, in seconds.
	Durations scalarProfile
	Text      textProfile
	Vectors   vectorProfile
	// Arrays are lists of lists or, for a kept network, all cells.
	Arrays arrayProfile
	Images imageProfile
}

// A row is a usable row of a batch. Its key, a hash of its origin, decides
// whether it is sampled, and does so alike for every column.
type row struct {
	index int
	key   uint64
}

// A budget is one column's share of a Profile's memory.
type budget struct {
	sample int // values
	words  int
}

func budgetFor(columns int) budget {
	return budget{
		sample: min(max(1<<19/columns, 256), 8192),
		words:  min(max(1<<22/columns, 1024), idVocabulary),
	}
}

// Add profiles the rows of b that have any label and, if asked for, a weight.
// Every call takes the same options.
func (p *Profile) Add(o Options, b table.Batch) error {
	if b.Len() == 0 {
		return nil
	}
	schema := b.Record.Schema()
	r, err := o.assignRoles(schema)
	if err != nil {
		return inFile(b, err)
	}
	share := budgetFor(schema.NumFields())
	p.state.Semicolons = p.state.Semicolons || hasSemicolons(schema)
	p.state.Commas = p.state.Commas || separatorOf(schema) == ","
	p.state.Typed = p.state.Typed || slices.ContainsFunc(schema.Fields(), func(f arrow.Field) bool { return !cellparse.IsText(f.Type) })
	rows := p.state.addLabels(o, b, r, share)
	reader := cellparse.NewReader(o.missingWords())
	for i, key := range columnKeys(schema) {
		if slices.Contains(r.labels, i) && o.Kept == nil || i == r.weight {
			continue
		}
		field, column := schema.Field(i), b.Record.Column(i)
		seen := columnProfile{Name: field.Name, Position: i, Rows: int64(len(rows)), Asked: r.types[i], Unused: r.unused(i, field)}
		seen.Meaning = meaningOf(field)
		if seen.Asked == "" || seen.Asked == TypeCategory {
			seen.Names = classNames(field)
		}
		switch c := p.state.note(key, &seen); {
		case seen.Unused != "":
		case seen.Asked == TypeImage:
			c.Images.addColumn(newImageSource(field, column), rows)
		case o.Kept != nil, cellparse.IsArray(field.Type) && !cellparse.IsVector(field.Type),
			declaredShape(field) != nil && (seen.Asked == TypeSequence || seen.Asked == "" && o.Sequences):
			c.Arrays.addColumn(reader, field, column, rows)
		case cellparse.IsVector(field.Type):
			c.Vectors.addColumn(reader, column, rows, share, o.Sparse)
		default:
			c.addScalars(o, reader, spelledOut(column, seen.Names), rows, share)
		}
	}
	return nil
}

// inFile says which file a batch's error is about.
func inFile(b table.Batch, err error) error {
	if path := b.Place(0).Path; path != "" {
		return fmt.Errorf("%s: %w", path, err)
	}
	return err
}

func rowKey(origin table.Origin) uint64 {
	// The salt keeps the sample apart from the shuffle and the validation split.
	const salt = 0x70726f66696c65
	return mix.Hash(salt, uint64(origin.File), uint64(origin.Row))
}

// columnKeys returns names under which the columns of different files meet,
// whatever their case and outer spaces, unless only those tell two apart.
func columnKeys(schema *arrow.Schema) []string {
	keys := ColumnNames(schema)
	uses := make(map[string]int, len(keys))
	for i, name := range keys {
		keys[i] = strings.ToLower(strings.TrimSpace(name))
		uses[keys[i]]++
	}
	for i, key := range keys {
		if uses[key] > 1 {
			keys[i] = schema.Field(i).Name
		}
	}
	return keys
}

// namesImage matches the columns that say where an image came from, which often gives its class away.
var namesImage = regexp.MustCompile(`(?i)(^|[ _.-])(path|file|filename|name|url|uri|key|index|image|img|photo|shard|folder)(__)?$`)

// unused says why a column is no feature whatever its values, if that is so.
func (r roles) unused(i int, field arrow.Field) string {
	switch {
	case r.types[i] == TypeIgnore:
		return "ignored as asked"
	case r.types[i] != "":
		return ""
	case table.IsPartition(field):
		return "a partition column; give it a type in data.columns to use it"
	case meaningOf(field) == table.DeclaredIndex:
		return "an index of the rows; give it a type in data.columns to use it"
	case r.hasImages && namesImage.MatchString(field.Name):
		return "it names the image; give it a type in data.columns to use it"
	case !cellparse.IsScalar(field.Type) && !cellparse.IsArray(field.Type):
		return "a " + field.Type.Name() + " column, which cannot be a feature"
	}
	return ""
}

// note merges what is known of a column besides its values, and returns its profile.
func (s *profileState) note(key string, seen *columnProfile) *columnProfile {
	c := s.Columns[key]
	if c == nil {
		if s.Columns == nil {
			s.Columns = map[string]*columnProfile{}
		}
		c = &columnProfile{Name: seen.Name, Position: seen.Position}
		s.Columns[key] = c
	}
	// Where files differ, min and max choose without regard to order.
	c.Name, c.Position = max(c.Name, seen.Name), min(c.Position, seen.Position)
	c.Asked, c.Unused = max(c.Asked, seen.Asked), max(c.Unused, seen.Unused)
	c.Meaning, c.Names = max(c.Meaning, seen.Meaning), longer(c.Names, seen.Names)
	c.Rows += seen.Rows
	return c
}

// Merge adds the rows that q has seen, and leaves q as it was.
func (p *Profile) Merge(q *Profile) {
	s, t := &p.state, &q.state
	s.Rows += t.Rows
	s.NoLabel += t.NoLabel
	s.NoWeight += t.NoWeight
	s.Semicolons = s.Semicolons || t.Semicolons
	s.Commas, s.Typed = s.Commas || t.Commas, s.Typed || t.Typed
	s.Weight.Merge(&t.Weight)
	s.growLabels(len(t.Labels))
	for i := range t.Labels {
		s.Labels[i].merge(&t.Labels[i])
	}
	for key, theirs := range t.Columns {
		c := s.note(key, theirs)
		c.Scalars.merge(&theirs.Scalars)
		c.Literals.merge(&theirs.Literals)
		c.Durations.merge(&theirs.Durations)
		c.Text.merge(&theirs.Text)
		c.Vectors.merge(&theirs.Vectors)
		c.Arrays.merge(&theirs.Arrays)
		c.Images.merge(&theirs.Images)
	}
}

// MarshalBinary encodes p for another worker of the same job. It is no stored format.
func (p *Profile) MarshalBinary() ([]byte, error) {
	var data bytes.Buffer
	if err := gob.NewEncoder(&data).Encode(&p.state); err != nil {
		return nil, fmt.Errorf("encoding a profile: %w", err)
	}
	return data.Bytes(), nil
}

// UnmarshalBinary replaces p with what MarshalBinary encoded.
func (p *Profile) UnmarshalBinary(data []byte) error {
	*p = Profile{}
	if err := gob.NewDecoder(bytes.NewReader(data)).Decode(&p.state); err != nil {
		return fmt.Errorf("decoding a profile: %w", err)
	}
	return nil
}

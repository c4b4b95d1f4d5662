package deltaio

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/internal/lake"
	"github.com/gradbeam/gradbeam/io/internal/where"
	"github.com/gradbeam/gradbeam/io/storage"
)

func unescape(uri string) string {
	if plain, err := url.PathUnescape(uri); err == nil {
		return plain
	}
	return uri
}

func (s *snapshot) describe(located string, f *fileAction) (lake.File, error) {
	file := lake.File{Path: located, Size: f.Size, Reading: lake.Reading{Format: fileFormat, Values: map[string]*string{}}}
	var folder string
	for _, name := range s.metadata.PartitionColumns {
		c, _ := lake.ColumnNamed(s.table.Columns, name)
		value, err := f.partitionValue(c)
		if err != nil {
			return file, err
		}
		if file.Values[c.Key()] = nil; value != "" { // an empty value is a null, of any type
			file.Values[c.Key()] = &value
		}
		folder = path.Join(folder, folders.Name(c.Name, value))
		file.Partition = path.Join(file.Partition, folders.Name(c.Key(), value))
	}
	if folder != "" {
		file.Folders = []string{folder}
	}
	stats := sync.OnceValue(func() (s statistics) {
		_ = json.Unmarshal([]byte(f.Stats), &s) // They are optional.
		return s
	})
	file.Bounds = func(c lake.Column, t arrow.DataType) where.Bounds { return stats().bounds(c.Stored[0], t) }
	if f.DeletionVector == nil {
		return file, nil
	}
	deleted, err := f.DeletionVector.locate(s.table)
	file.Deletes = []lake.Delete{deleted}
	return file, err
}

func (f *fileAction) partitionValue(c lake.Column) (string, error) {
	for key, value := range f.PartitionValues {
		if strings.EqualFold(key, c.Stored[0]) && value != nil {
			return *value, nil
		}
	}
	if f.PartitionValues == nil {
		return "", errors.New("it has no partitionValues")
	}
	return "", nil
}

// statistics are by the columns' stored names. They count deleted rows too.
type statistics struct {
	NumRecords                      json.RawMessage
	MinValues, MaxValues, NullCount map[string]json.RawMessage
}

func (s statistics) bounds(column string, t arrow.DataType) (b where.Bounds) {
	nulls := string(s.NullCount[column])
	b.NoNulls, b.AllNull = nulls == "0", nulls != "" && nulls == string(s.NumRecords)
	b.Min, b.Max = textOf(s.MinValues[column]), textOf(s.MaxValues[column])
	switch {
	case arrow.IsDecimal(t.ID()), t.ID() == arrow.FLOAT64:
		// Some writers round decimals, and a column that was widened has a float's short digits.
		b.Min, b.Max = loosened(b.Min, -1), loosened(b.Max, 1)
	case t.ID() == arrow.STRING && b.Max != "": // it may have been cut short
		b.Max += string(unicode.MaxRune)
	case t.ID() == arrow.TIMESTAMP: // they are cut to milliseconds
		if moment, ok := where.ParseTime(b.Max); ok {
			b.Max = moment.Add(time.Millisecond).Format(time.RFC3339Nano)
		}
	}
	return b
}

// loosened moves a bound outwards, by more than a float's rounding.
func loosened(bound string, direction float64) string {
	x, err := strconv.ParseFloat(bound, 64)
	if err != nil {
		return ""
	}
	return strconv.FormatFloat(x+direction*math.Abs(x)*1e-6, 'g', -1, 64)
}

func textOf(value json.RawMessage) (text string) {
	if json.Unmarshal(value, &text) != nil {
		return string(value)
	}
	return text
}

// A vector says where a file's deletion vector is.
type vector struct {
	StorageType, PathOrInlineDv      string
	Offset, SizeInBytes, Cardinality int64
}

func (v *vector) id() string {
	if v == nil {
		return ""
	}
	return fmt.Sprintf("\x00%s%s@%d", v.StorageType, v.PathOrInlineDv, v.Offset)
}

func (v *vector) locate(t *lake.Table) (d lake.Delete, err error) {
	const idLetters = 20
	d = lake.Delete{Offset: v.Offset, Count: v.Cardinality}
	switch text := v.PathOrInlineDv; {
	case v.StorageType == "i":
		d.Inline, err = decodeZ85(text)
	case v.StorageType == "p":
		d.Path, err = t.Locate(unescape(text))
	case v.StorageType == "u" && len(text) >= idLetters:
		prefix := len(text) - idLetters
		id, err := decodeZ85(text[prefix:])
		if err != nil {
			return d, err
		}
		d.Path = storage.Join(t.Root, text[:prefix], "deletion_vector_"+lake.UUID(id)+".bin")
	default:
		err = fmt.Errorf("its deletion vector has the storage type %q and the place %.30q", v.StorageType, text)
	}
	return d, err
}

const z85Digits = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"

// decodeZ85 makes four bytes of each five letters.
func decodeZ85(text string) (data []byte, _ error) {
	if len(text)%5 != 0 || strings.Trim(text, z85Digits) != "" {
		return nil, errors.New("its deletion vector is not in Z85")
	}
	var word uint32
	for i := range len(text) {
		word = word*85 + uint32(strings.IndexByte(z85Digits, text[i]))
		if i%5 == 4 {
			data, word = binary.BigEndian.AppendUint32(data, word), 0
		}
	}
	return data, nil
}

package parquetio

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/apache/arrow-go/v18/parquet/metadata"
	"github.com/apache/thrift/lib/go/thrift"

	"github.com/gradbeam/gradbeam/io/internal/ipccheck"
)

const (
	maxFooterBytes = 256 << 20
	arrowSchemaKey = "ARROW:schema"
)

// The values of enums in Parquet's Thrift definition.
const (
	required, optional, repeated = 0, 1, 2
	mapType, listType            = 1, 3
	int96Type, fixedLengthType   = 3, 7
)

func (f *file) footerBytes() ([]byte, error) {
	var tail [8]byte
	end := f.stored.Size() - int64(len(tail))
	if end >= int64(len(magic)) {
		if n, err := f.stored.ReadAt(tail[:], end); n < len(tail) {
			return nil, err
		}
	}
	size := int64(binary.LittleEndian.Uint32(tail[:]))
	switch {
	case string(tail[4:]) == encryptedMagic:
		return nil, errors.New("it needs Parquet's modular encryption; write a plain copy")
	case string(tail[4:]) != magic || size > end:
		return nil, errors.New("it has no footer, so it is truncated, still being written, or of another format")
	case size > maxFooterBytes:
		return nil, fmt.Errorf("its footer is larger than the limit of %d MiB", maxFooterBytes>>20)
	}
	data := make([]byte, size)
	_, err := f.stored.ReadAt(data, end-size)
	return data, err
}

// newLike makes a value of a type that the library does not export.
func newLike[T any](*T) *T { return new(T) }

// readFooter mends what would make the library refuse a whole file for the sake
// of one column, which may not even be needed.
func (f *file) readFooter(ctx context.Context) (*metadata.FileMetaData, error) {
	data, err := f.footerBytes()
	if err != nil {
		return nil, err
	}
	var raw metadata.FileMetaData
	raw.FileMetaData = newLike(raw.FileMetaData)
	buffer := thrift.NewTMemoryBuffer()
	buffer.Write(data)
	// No list can have more elements than the footer has bytes.
	protocol := thrift.NewTCompactProtocolConf(buffer, &thrift.TConfiguration{MaxMessageSize: int32(len(data) + 1)})
	if err := raw.Read(ctx, protocol); err != nil {
		return nil, fmt.Errorf("its footer is damaged: %w", err)
	}
	for _, pair := range raw.FileMetaData.KeyValueMetadata {
		if pair.Key == arrowSchemaKey {
			if err := checkArrowSchema(pair.GetValue()); err != nil {
				return nil, err
			}
		}
	}
	f.int96 = disguiseINT96(&raw)
	if relaxed, wrapped := relaxTypes(&raw), wrapInnerLists(&raw); relaxed || wrapped || len(f.int96) > 0 {
		buffer.Reset()
		if err := raw.Write(ctx, protocol); err != nil {
			return nil, err
		}
		data = buffer.Bytes()
	}
	return metadata.NewFileMetaData(data, nil)
}

// checkArrowSchema looks at a message that follows its length, and perhaps a mark.
func checkArrowSchema(encoded string) error {
	data, _ := base64.RawStdEncoding.DecodeString(strings.TrimRight(encoded, "=")) // the library reports bad text
	if data = bytes.TrimPrefix(data, []byte("\xff\xff\xff\xff")); len(data) < 8 {
		return nil
	}
	return new(ipccheck.File).Message(data[4:])
}

// relaxTypes leaves a column of an unknown logical type its stored type. A map
// whose keys may be null, as Presto writes them, becomes a struct of a list.
func relaxTypes(raw *metadata.FileMetaData) (changed bool) {
	elements := raw.FileMetaData.Schema
	for i, e := range elements {
		if t := e.LogicalType; t != nil && (t.CountSetFieldsLogicalType() == 0 || t.IsSetGEOMETRY() || t.IsSetGEOGRAPHY()) {
			e.LogicalType, changed = nil, true
		}
		if e.ConvertedType != nil && *e.ConvertedType == mapType && i+2 < len(elements) && elements[i+2].GetRepetitionType() == optional {
			e.ConvertedType, e.LogicalType, elements[i+1].ConvertedType, elements[i+1].LogicalType, changed = nil, nil, nil, nil, true
		}
	}
	return changed
}

// wrapInnerLists respells the old form of a list of lists, whose repeated group is
// itself the inner list, and which the library would take for a list of structs.
func wrapInnerLists(raw *metadata.FileMetaData) (changed bool) {
	for i := 1; i < len(raw.FileMetaData.Schema); i++ {
		inner := raw.FileMetaData.Schema[i]
		if inner.ConvertedType == nil || *inner.ConvertedType != listType || inner.GetRepetitionType() != repeated {
			continue
		}
		group := newLike(inner)
		group.Name, group.NumChildren, group.RepetitionType = "list", new(int32(1)), inner.RepetitionType
		inner.RepetitionType = newLike(inner.RepetitionType)
		*inner.RepetitionType = required
		raw.FileMetaData.Schema, changed = slices.Insert(raw.FileMetaData.Schema, i, group), true
	}
	return changed
}

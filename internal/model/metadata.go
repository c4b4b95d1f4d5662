package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"google.golang.org/protobuf/encoding/protowire"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/data/features"
)

// formatVersion rises when older builds would misread the metadata.
const formatVersion = 1

// Keys of the metadata.
const (
	FormatKey   = "gradbeam.format"
	SpecKey     = "gradbeam.features"
	ChecksumKey = "gradbeam.checksum"
	// ScorerKey names the kind of scorer. A network's file has none.
	ScorerKey = "gradbeam.scorer"
)

// Metadata is that of an ONNX file.
type Metadata map[string]string

// NewMetadata gives what every model's file holds.
func NewMetadata(spec *features.Spec) (Metadata, error) {
	text, err := json.Marshal(spec)
	if err != nil {
		return nil, fmt.Errorf("saving the model's features: %w", err)
	}
	return Metadata{FormatKey: strconv.Itoa(formatVersion), SpecKey: string(text)}, nil
}

// ReadMetadata finds the metadata of an ONNX file without decoding its graph,
// which only its own kind of scorer may be able to. That also reports any damage.
func ReadMetadata(onnx []byte) Metadata {
	const metadataProps, key, value = 14, 1, 2
	m := Metadata{}
	for _, entry := range fieldsOf(onnx)[metadataProps] {
		fields := fieldsOf(entry)
		m[string(slices.Concat(fields[key]...))] = string(slices.Concat(fields[value]...))
	}
	return m
}

// fieldsOf gives the strings and messages in a protobuf message, up to any damage.
func fieldsOf(message []byte) map[protowire.Number][][]byte {
	fields := map[protowire.Number][][]byte{}
	for {
		number, kind, size := protowire.ConsumeField(message)
		if size < 0 {
			return fields
		}
		if kind == protowire.BytesType {
			content, _ := protowire.ConsumeBytes(message[protowire.SizeTag(number):])
			fields[number] = append(fields[number], content)
		}
		message = message[size:]
	}
}

// Ours reports whether gradbeam trained the model.
func (m Metadata) Ours() bool { return m[FormatKey]+m[SpecKey]+m[ChecksumKey] != "" }

// CheckVersion refuses a format that this build cannot read.
func (m Metadata) CheckVersion() error {
	switch version, _ := strconv.Atoi(m[FormatKey]); {
	case version > formatVersion:
		return fmt.Errorf("it has format version %d, and this gradbeam reads up to %d (upgrade gradbeam)", version, formatVersion)
	case version != formatVersion:
		return Damaged(fmt.Errorf("%q is no format version", m[FormatKey]))
	}
	return nil
}

// Spec reads the model's features.
func (m Metadata) Spec() (*features.Spec, error) {
	spec := new(features.Spec)
	if err := json.Unmarshal([]byte(m[SpecKey]), spec); err != nil {
		return nil, fmt.Errorf("its features cannot be read: %w", err)
	}
	return spec, nil
}

// Checksum covers the features and the given keys, for a model that lies wholly in its metadata.
func (m Metadata) Checksum(keys ...string) string {
	sum := mix.String(m[SpecKey])
	for _, key := range keys {
		sum = mix.Hash(sum, mix.String(m[key]))
	}
	return fmt.Sprintf("%016x", sum)
}

// Verified reads the features of such a model, unless its checksum is wrong.
func (m Metadata) Verified(keys ...string) (*features.Spec, error) {
	if m[ChecksumKey] != m.Checksum(keys...) {
		return nil, Damaged(errors.New("its model or features have changed since gradbeam wrote it"))
	}
	spec, err := m.Spec()
	if err != nil {
		return nil, Damaged(err)
	}
	return spec, nil
}

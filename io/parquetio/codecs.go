package parquetio

import (
	"encoding/binary"

	"github.com/apache/arrow-go/v18/parquet/compress"
	"github.com/pierrec/lz4/v4"
)

// The library has one table of codecs for the process, so these serve its other
// users too. They differ from its own only on pages that those fail on.
func init() {
	snappy, _ := compress.GetCodec(compress.Codecs.Snappy) // the library has registered it
	compress.RegisterCodec(compress.Codecs.Snappy, lenientSnappy{snappy})
	if _, err := compress.GetCodec(compress.Codecs.Lz4); err != nil {
		raw, _ := compress.GetCodec(compress.Codecs.Lz4Raw) // the library has registered it
		compress.RegisterCodec(compress.Codecs.Lz4, legacyLZ4{raw})
	}
}

// lenientSnappy takes the no bytes that Java writes for a page of nothing but nulls.
type lenientSnappy struct{ compress.Codec }

func (c lenientSnappy) Decode(dst, src []byte) []byte {
	if len(src) == 0 {
		return dst[:0]
	}
	return c.Codec.Decode(dst, src)
}

// legacyLZ4 reads the codec that the library lacks. Hadoop puts two lengths
// before each block, while other writers gave a bare block the same name.
type legacyLZ4 struct{ compress.Codec }

func (c legacyLZ4) Decode(dst, src []byte) []byte {
	if decodeHadoop(dst, src) {
		return dst
	}
	return c.Codec.Decode(dst, src)
}

func decodeHadoop(dst, src []byte) bool {
	for len(src) >= 8 {
		plain, packed := int64(binary.BigEndian.Uint32(src)), int64(binary.BigEndian.Uint32(src[4:]))
		if src = src[8:]; plain > int64(len(dst)) || packed > int64(len(src)) {
			return false
		}
		if n, err := lz4.UncompressBlock(src[:packed], dst[:plain]); err != nil || int64(n) != plain {
			return false
		}
		dst, src = dst[plain:], src[packed:]
	}
	return len(src) == 0 && len(dst) == 0
}

package learn

import (
	"encoding/binary"
	"errors"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/learn/mesh"
)

var errMalformedUpdate = errors.New("a worker's update is malformed")

// Message holds the sums of one worker's update, for [Team.Swap].
func (u Update) Message() []byte {
	const headerBytes = 16
	message := mesh.Buffer(int(u.Bytes()) + headerBytes*len(u.Sums))
	for _, s := range u.Sums {
		for _, n := range [...]int{s.Size, int(s.Encoding), 4 * len(s.Rows), len(s.Data)} {
			message = binary.LittleEndian.AppendUint32(message, uint32(n))
		}
		message = append(append(message, arrow.Int32Traits.CastToBytes(s.Rows)...), s.Data...)
	}
	return message
}

// UpdateIn undoes [Update.Message]. The update refers to the message.
func UpdateIn(message []byte) (u Update, err error) {
	for len(message) > 0 {
		var header [4]uint32
		read, err := binary.Decode(message, binary.LittleEndian, header[:])
		message = message[read:]
		rowBytes, dataBytes := int(header[2]), int(header[3])
		if err != nil || rowBytes+dataBytes > len(message) {
			return u, errMalformedUpdate
		}
		s := Sum{Size: int(header[0]), Encoding: Encoding(header[1]), Data: message[rowBytes:][:dataBytes]}
		if rowBytes > 0 {
			s.Rows = arrow.Int32Traits.CastFromBytes(message[:rowBytes:rowBytes])
		}
		u.Sums, message = append(u.Sums, s), message[rowBytes+dataBytes:]
	}
	return u, nil
}

package prepare

import (
	"testing"

	"github.com/gradbeam/gradbeam/internal/blocks"
	"github.com/gradbeam/gradbeam/internal/wire"
)

func TestAPieceTravelsInFewBytes(t *testing.T) {
	piece := blocks.Piece{Bucket: 3, Name: "spill-0123456789abcdef.bin", Offset: 1 << 40, Length: 7}
	message, err := wire.Marshal(part{Piece: piece})
	if err != nil || len(message) > 64 {
		t.Fatalf("it takes %d bytes (%v)", len(message), err)
	}
	if got, err := wire.Unmarshal[part](message); err != nil || got.Piece != piece {
		t.Errorf("it arrives as %+v (%v)", got.Piece, err)
	}
}

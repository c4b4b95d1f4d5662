package pixels

import (
	"math/rand/v2"
	"slices"
	"testing"
)

func TestCopiedViewIsThatOfPlanes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for seed := range uint64(300) {
		shape := Shape{Channels: 1 + 2*random.IntN(2), Height: 1 + random.IntN(6), Width: 1 + random.IntN(6)}
		pix, copied := make([]byte, shape.Size()), slices.Repeat([]byte{9}, shape.Size())
		for i := range pix {
			pix[i] = byte(random.Uint32())
		}
		view, n := RandomView(seed, true, random.IntN(8)), Recipe{Shape: shape}.Normaliser()
		view.Copy(copied, pix, shape)
		got, want := make([]float32, len(pix)), make([]float32, len(pix))
		n.Planes(got, copied, View{})
		n.Planes(want, pix, view)
		if !slices.Equal(got, want) {
			t.Fatalf("%+v of %+v is %v, want %v", view, shape, got, want)
		}
	}
}

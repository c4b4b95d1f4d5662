package kernels

// Winograd's F(4, 3) gives four outputs of a three-tap filter from six products,
// by evaluating polynomials at 0, ±near, ±far and infinity. These points lose less
// precision than the customary ±1 and ±2.
const (
	near, far   = 0.625, 1.5
	near2, far2 = near * near, far * far
	nearWeight  = 1 / (2 * near2 * (near2 - far2))
	farWeight   = 1 / (2 * far2 * (far2 - near2))
)

var (
	inputMatrix = [][]float32{
		{near2 * far2, 0, -near2 - far2, 0, 1, 0},
		{0, -near * far2, -far2, near, 1, 0},
		{0, near * far2, -far2, -near, 1, 0},
		{0, -far * near2, -near2, far, 1, 0},
		{0, far * near2, -near2, -far, 1, 0},
		{0, near2 * far2, 0, -near2 - far2, 0, 1},
	}
	weightMatrix = [][]float32{
		{1 / (near2 * far2), 0, 0},
		{nearWeight, near * nearWeight, near2 * nearWeight},
		{nearWeight, -near * nearWeight, near2 * nearWeight},
		{farWeight, far * farWeight, far2 * farWeight},
		{farWeight, -far * farWeight, far2 * farWeight},
		{0, 0, 1},
	}
	outputMatrix = [][]float32{
		{1, 1, 1, 1, 1, 0},
		{0, near, -near, far, -far, 0},
		{0, near2, near2, far2, far2, 0},
		{0, near * near2, -near * near2, far * far2, -far * far2, 1},
	}
)

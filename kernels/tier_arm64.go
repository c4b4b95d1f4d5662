//go:build !purego

package kernels

// NEON has the routines in which networks spend their time. The rest are the twins.
func assemblyTiers() []*tier {
	r := goRoutines
	r.lanes, r.tiles = neonWidth, [][]tileKernel{{{neonHeight, tileNEON}}}
	r.add, r.sub, r.mul, r.div, r.mulAdd = addNEON, subNEON, mulNEON, divNEON, mulAddNEON
	r.relu, r.reluGrad, r.affine, r.axpy = byRow(reluNEON), reluGradNEON, affineNEON, axpyNEON
	r.adamW, r.finishRows, r.depthwise = adamWNEON, finishRowsNEON, depthwiseNEON
	return []*tier{newTier("neon", r.withTransforms(axpyNEON))}
}

// The tile's sums fill 24 of the 32 registers.
const neonHeight, neonWidth = 6, 16

func tileNEON(t tile) {
	for rows := t.rows; len(rows) > 0; rows = rows[2*neonHeight:] {
		var sums [neonHeight][neonWidth]float32
		for i := range sums {
			row := sums[i][:t.cols]
			copy(row, t.ep.Bias)
			if t.ep.Add != nil {
				addNEON(row, row, t.ep.Add[rows[2*i+1]:])
			}
		}
		accumulateNEON(&sums, t.a, t.b, rows, t.segments, t.length, t.aStep, t.bStride)
		for i := range sums {
			at := rows[2*i+1]
			endNEON(t.c[at:], sums[i][:t.cols], t.ep.from(at, 0))
		}
	}
}

// endNEON sets y to x with ep's ReLU and gate, and changes x.
func endNEON(y, x []float32, ep Epilogue) {
	if ep.ReLU {
		reluNEON(x, x)
	}
	if ep.Gate != nil {
		reluGradNEON(x, x, ep.Gate)
	}
	copy(y, x)
}

// finishNEON sets y to x with all of ep, and changes x.
func finishNEON(y, x []float32, ep Epilogue) {
	for _, term := range [...][]float32{ep.Bias, ep.Add} {
		if term != nil {
			addNEON(x, x, term)
		}
	}
	endNEON(y, x, ep)
}

// neonPiece is how many floats of a row are staged on the stack at a time.
const neonPiece = 256

func finishRowsNEON(dst, src []float32, dstStride, srcStride, rows, cols int, ep Epilogue) {
	var staged [neonPiece]float32
	for i := range rows {
		for col := 0; col < cols; col += neonPiece {
			at := i*dstStride + col
			finishNEON(dst[at:], staged[:copy(staged[:], src[i*srcStride:][col:cols])], ep.from(at, col))
		}
	}
}

func depthwiseNEON(s strip) {
	var staged [neonPiece]float32
	for p := range s.pixels {
		for ch := 0; ch < s.channels; ch += neonPiece {
			sums, at := staged[:min(neonPiece, s.channels-ch)], s.outAt+p*s.outStep+ch
			clear(sums)
			s.eachTap(p, func(in, weight int) { mulAddNEON(sums, s.in[in+ch:], s.weights[weight+ch:], sums) })
			finishNEON(s.out[at:], sums, s.ep.from(at, ch))
		}
	}
}

// accumulateNEON adds a [tile]'s products for the first neonHeight of rows to sums.
//
//go:noescape
func accumulateNEON(sums *[neonHeight][neonWidth]float32, a, b []float32, rows, segments []int, length, aStep, bStride int)

// The rest are their twins, over the length of the first slice.

//go:noescape
func addNEON(y, a, b []float32)

//go:noescape
func subNEON(y, a, b []float32)

//go:noescape
func mulNEON(y, a, b []float32)

//go:noescape
func divNEON(y, a, b []float32)

//go:noescape
func mulAddNEON(y, a, b, c []float32)

//go:noescape
func reluNEON(y, x []float32)

//go:noescape
func reluGradNEON(dx, dy, at []float32)

//go:noescape
func affineNEON(y, x []float32, scale, shift float32)

//go:noescape
func axpyNEON(y, x []float32, alpha float32)

//go:noescape
func adamWNEON(w, grad, m, v []float32, gradScale, shrink, rest1, beta2, rest2, unbias, epsilon, rate float32)

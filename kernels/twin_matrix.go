package kernels

// goLanes is how many sums tileGo keeps going, so that none waits for the last.
const goLanes = 8

func tileGo(t tile) {
	for r := 0; r < len(t.rows); r += 2 {
		from, to := t.rows[r], t.rows[r+1]
		var start [goLanes]float32
		for j := range t.cols {
			start[j] = t.ep.begin(0, to+j, j)
		}
		s0, s1, s2, s3, s4, s5, s6, s7 := start[0], start[1], start[2], start[3], start[4], start[5], start[6], start[7]
		step := 0
		for _, segment := range t.segments {
			for p := range t.length {
				a, b := t.a[from+segment+p*t.aStep], (*[goLanes]float32)(t.b[step*t.bStride:])
				s0, s1, s2, s3 = s0+a*b[0], s1+a*b[1], s2+a*b[2], s3+a*b[3]
				s4, s5, s6, s7 = s4+a*b[4], s5+a*b[5], s6+a*b[6], s7+a*b[7]
				step++
			}
		}
		sums := [goLanes]float32{s0, s1, s2, s3, s4, s5, s6, s7}
		for j, sum := range sums[:t.cols] {
			t.c[to+j] = t.ep.end(sum, to+j)
		}
	}
}

// begin adds ep's terms to the value of output i, which is in column col.
func (ep *Epilogue) begin(v float32, i, col int) float32 {
	if ep.Bias != nil {
		v += ep.Bias[col]
	}
	if ep.Add != nil {
		v += ep.Add[i]
	}
	return v
}

// end applies the rest of ep.
func (ep *Epilogue) end(v float32, i int) float32 {
	if ep.ReLU {
		v = max(v, 0)
	}
	if ep.Gate != nil {
		v = gated(v, ep.Gate[i])
	}
	return v
}

func copyRowsGo(dst, src []float32, dstStride, srcStride, rows, cols int) {
	for i := range rows {
		copy(dst[i*dstStride:][:cols], src[i*srcStride:][:cols])
	}
}

func transposeGo(dst, src []float32, dstStride, srcStride, rows, cols int) {
	for i := range rows {
		for j, v := range src[i*srcStride:][:cols] {
			dst[j*dstStride+i] = v
		}
	}
}

func finishRowsGo(dst, src []float32, dstStride, srcStride, rows, cols int, ep Epilogue) {
	for i := range rows {
		for j, v := range src[i*srcStride:][:cols] {
			at := i*dstStride + j
			dst[at] = ep.end(ep.begin(v, at, j), at)
		}
	}
}

// transformBy returns the routine that multiplies by matrix, or by its transpose.
func transformBy(axpy func(y, x []float32, alpha float32), matrix [][]float32, transposed bool) func(transform) {
	outputs, inputs := len(matrix), len(matrix[0])
	factor := func(i, j int) float32 { return matrix[i][j] }
	if transposed {
		outputs, inputs = inputs, outputs
		factor = func(i, j int) float32 { return matrix[j][i] }
	}
	return func(t transform) {
		for n := range t.rounds * t.count {
			round, step := n/t.count, n%t.count
			in, out := t.in[round*t.inLeap+step*t.inStep:], t.out[round*t.outLeap+step*t.outStep:]
			for i := range outputs {
				sums := out[i*t.outGap:][:t.length]
				clear(sums)
				for j := range inputs {
					if f := factor(i, j); f != 0 {
						axpy(sums, in[j*t.inGap:], f)
					}
				}
			}
		}
	}
}

// bothSides returns the matrix that does to a flattened square what this one does to its columns and then its rows.
func bothSides(matrix [][]float32) (product [][]float32) {
	for _, left := range matrix {
		for _, right := range matrix {
			var row []float32
			for _, a := range left {
				for _, b := range right {
					row = append(row, a*b)
				}
			}
			product = append(product, row)
		}
	}
	return product
}

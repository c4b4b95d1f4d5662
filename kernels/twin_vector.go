package kernels

import "math"

func mapped(f func(float64) float64) func(y, x []float32, rows, cols, stride int) {
	return byRow(func(y, x []float32) {
		for i := range y {
			y[i] = float32(f(float64(x[i])))
		}
	})
}

func byRow(row func(y, x []float32)) func(y, x []float32, rows, cols, stride int) {
	return func(y, x []float32, rows, cols, stride int) {
		for i := range rows {
			row(y[i*stride:][:cols], x[i*stride:][:cols])
		}
	}
}

func chained(slope func(float64) float64) func(dx, dy, at []float32) {
	return func(dx, dy, at []float32) {
		for i := range dx {
			dx[i] = dy[i] * float32(slope(float64(at[i])))
		}
	}
}

func sigmoid(x float64) float64 { return 1 / (1 + math.Exp(-x)) }

func normalCDF(x float64) float64 { return math.Erfc(-x/math.Sqrt2) / 2 }

func hardSwishSlope(x float64) float64 {
	switch {
	case x <= -3:
		return 0
	case x >= 3:
		return 1
	}
	return x/3 + 0.5
}

func reluGradGo(dx, dy, y []float32) {
	for i := range dx {
		dx[i] = gated(dy[i], y[i])
	}
}

func gated(x, gate float32) float32 {
	if gate <= 0 {
		return 0
	}
	return x
}

func addGo(y, a, b []float32) {
	for i := range y {
		y[i] = a[i] + b[i]
	}
}

func subGo(y, a, b []float32) {
	for i := range y {
		y[i] = a[i] - b[i]
	}
}

func mulGo(y, a, b []float32) {
	for i := range y {
		y[i] = a[i] * b[i]
	}
}

func divGo(y, a, b []float32) {
	for i := range y {
		y[i] = a[i] / b[i]
	}
}

func mulAddGo(y, a, b, c []float32) {
	for i := range y {
		y[i] = a[i]*b[i] + c[i]
	}
}

func affineGo(y, x []float32, scale, shift float32) {
	for i := range y {
		y[i] = x[i]*scale + shift
	}
}

func clipGo(y, x []float32, lo, hi float32) {
	for i := range y {
		y[i] = min(max(x[i], lo), hi)
	}
}

func axpyGo(y, x []float32, alpha float32) {
	for i := range y {
		y[i] += alpha * x[i]
	}
}

func sumGo(x []float32) float32 {
	var sum float64
	for _, v := range x {
		sum += float64(v)
	}
	return float32(sum)
}

// largestGo passes over NaNs.
func largestGo(x []float32) float32 {
	largest := float32(math.Inf(-1))
	for _, v := range x {
		if v > largest {
			largest = v
		}
	}
	return largest
}

func dotGo(a, b []float32) float32 {
	var sum float64
	for i := range a {
		sum += float64(a[i]) * float64(b[i])
	}
	return float32(sum)
}

func squaredDistanceGo(x []float32, centre float32) float32 {
	var sum float64
	for _, v := range x {
		d := float64(v - centre)
		sum += d * d
	}
	return float32(sum)
}

func softmaxGo(y, x []float32) {
	largest := largestGo(x)
	for i := range y {
		y[i] = float32(math.Exp(float64(x[i] - largest)))
	}
	affineGo(y, y, 1/sumGo(y), 0)
}

func layerNormGo(y, x, scale, shift []float32, epsilon float32) {
	for n := len(scale); len(y) > 0; y, x = y[n:], x[n:] {
		mean := sumGo(x[:n]) / float32(n)
		inverse := inverseStd(squaredDistanceGo(x[:n], mean)/float32(n), epsilon)
		for i := range n {
			y[i] = (x[i]-mean)*inverse*scale[i] + shift[i]
		}
	}
}

func normalizeGo(y, x, mean, scale, shift []float32) {
	for i := range y {
		y[i] = (x[i]-mean[i])*scale[i] + shift[i]
	}
}

func normalizeGradGo(dx, dy, x, mean, scale, slope, shift []float32) {
	for i := range dx {
		dx[i] = dy[i]*scale[i] + ((x[i]-mean[i])*slope[i] + shift[i])
	}
}

func addMomentsGo(sums, squares, x, centre []float32) {
	for i := range sums {
		d := x[i] - centre[i]
		sums[i] += d
		squares[i] += d * d
	}
}

func addGradSumsGo(sums, dots, dy, x, mean []float32) {
	for i := range sums {
		sums[i] += dy[i]
		dots[i] += dy[i] * (x[i] - mean[i])
	}
}

func sgdGo(w, grad, velocity []float32, gradScale, decay, momentum, rate float32) {
	for i := range w {
		velocity[i] = flush(momentum*velocity[i] + (gradScale*grad[i] + decay*w[i]))
		w[i] -= rate * velocity[i]
	}
}

func adamWGo(w, grad, m, v []float32, gradScale, shrink, rest1, beta2, rest2, unbias, epsilon, rate float32) {
	for i := range w {
		g := gradScale * grad[i]
		m[i] = flush(m[i] + rest1*(g-m[i]))
		v[i] = flush(beta2*v[i] + rest2*g*g)
		w[i] = shrink*w[i] - rate*(m[i]/(float32(math.Sqrt(float64(v[i])))*unbias+epsilon))
	}
}

// flush rounds a denormal to zero, as the assembly's arithmetic does.
func flush(x float32) float32 {
	const exponent = 0xff << 23
	if math.Float32bits(x)&exponent == 0 {
		return 0
	}
	return x
}

package kernels

import "math"

func measureGo(scales []scale, x []float32, cols, stride int) {
	for i := range scales {
		var lo, hi float32
		for _, v := range x[i*stride:][:cols] {
			lo, hi = min(lo, v), max(hi, v)
		}
		step := max((hi-lo)*(1.0/topLevel), leastStep)
		inverse := 1 / step
		scales[i] = scale{step, inverse, float32(math.RoundToEven(float64(-lo * inverse))), max(hi, -lo)}
	}
}

func roundInt8Go(e encoding) {
	for i := range e.rows {
		s := e.scales[i*e.scaleStep]
		for j, v := range e.src[i*e.srcStride:][:e.cols] {
			exact := float32(math.FMA(float64(v), float64(s.inverse), float64(s.zero)))
			level := min(max(float32(math.RoundToEven(float64(exact))), 0), topLevel)
			e.dst[i*e.dstStride+j] = (level - s.zero) * s.step
		}
	}
}

func roundBF16Go(e encoding) {
	for i := range e.rows {
		for j, v := range e.src[i*e.srcStride:][:e.cols] {
			if bits := math.Float32bits(v); !math.IsNaN(float64(v)) {
				v = math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
			}
			e.dst[i*e.dstStride+j] = v
		}
	}
}

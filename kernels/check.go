package kernels

import "fmt"

// checkLen panics unless every operand has n elements. The assembly checks nothing.
func checkLen(call string, n int, operands ...[]float32) {
	for _, x := range operands {
		if len(x) != n {
			panic(fmt.Sprintf("kernels: %s: an operand has %d elements, want %d", call, len(x), n))
		}
	}
}

// checkOptional is checkLen for operands that may be nil.
func checkOptional(call string, n int, operands ...[]float32) {
	for _, x := range operands {
		if x != nil {
			checkLen(call, n, x)
		}
	}
}

// countRows returns n/cols and panics unless that is whole.
func countRows(call string, n, cols int) int {
	if n == 0 {
		return 0
	}
	if cols <= 0 || n%cols != 0 {
		panic(fmt.Sprintf("kernels: %s: %d elements are not whole rows of %d", call, n, cols))
	}
	return n / cols
}

// checkMatrix panics unless x holds rows of cols elements that are stride apart.
func checkMatrix(call string, x []float32, rows, cols, stride int) {
	if rows < 0 || cols < 0 || rows > 0 && cols > 0 && (stride < 0 || len(x) < (rows-1)*stride+cols) {
		panic(fmt.Sprintf("kernels: %s: %d elements do not hold %d rows of %d, %d apart", call, len(x), rows, cols, stride))
	}
}

// check panics unless ep suits an output of n elements in rows of cols.
func (ep Epilogue) check(call string, n, cols int) {
	checkOptional(call, cols, ep.Bias)
	checkOptional(call, n, ep.Add, ep.Gate)
}

package main

import (
	"fmt"
	"regexp"
	"strconv"
)

// Neither avo nor Go's assembler knows the bf16 instructions. Each is emitted as a
// stand-in that uses its registers alike, and becomes bytes once they are allocated.
var standIns = map[string]struct {
	name           string
	prefix, opcode int
}{
	"VPDPWSSDS": {"VDPBF16PS", 0b10, 0x52},
	"VPMULHRSW": {"VCVTNE2PS2BF16", 0b11, 0x72},
}

// dotBF16 adds the products of each lane's two pairs to sum.
func (g *gen) dotBF16(a, b, sum vec) { g.VPDPWSSDS(b, a, sum) }

// narrowBF16 returns the elements of low, and then those of high.
func (g *gen) narrowBF16(low, high vec) vec { return g.apply(g.VPMULHRSW, high, low) }

var threeRegisters = regexp.MustCompile(`(V\w+) +Z(\d+), Z(\d+), Z(\d+)`)

// spellBF16 replaces the stand-ins with EVEX encodings, in the opcode map 0F38.
func spellBF16(assembly []byte) []byte {
	return threeRegisters.ReplaceAllFunc(assembly, func(line []byte) []byte {
		words := threeRegisters.FindStringSubmatch(string(line))
		actual, ok := standIns[words[1]]
		if !ok {
			return line
		}
		var numbers [3]int
		for i := range numbers {
			numbers[i], _ = strconv.Atoi(words[2+i]) // they are digits
		}
		rm, vvvv, reg := numbers[0], numbers[1], numbers[2]
		inverted := func(number, bit int) int { return ^number >> bit & 1 }
		p0 := inverted(reg, 3)<<7 | inverted(rm, 4)<<6 | inverted(rm, 3)<<5 | inverted(reg, 4)<<4 | 0b10
		p1 := (^vvvv&0xf)<<3 | 0b100 | actual.prefix
		p2 := 0b10<<5 | inverted(vvvv, 4)<<3
		modRM := 0b11<<6 | reg&7<<3 | rm&7
		return fmt.Appendf(nil, "LONG $0x%02x%02x%02x62; WORD $0x%02x%02x // %s Z%d, Z%d, Z%d",
			p2, p1, p0, modRM, actual.opcode, actual.name, rm, vvvv, reg)
	})
}

package main

import (
	"slices"

	"github.com/mmcloughlin/avo/ir"
)

// interleaved is how many vectors a long formula works on at once, as the registers allow.
func (g *gen) interleaved() int {
	if g.wide() {
		return 4
	}
	return 2
}

// interleave emits body for each of n slots, with their instructions taking turns, so that
// they hide each other's latency. Every slot must emit as many, and no jumps.
func (g *gen) interleave(n int, body func(slot int)) {
	file, _ := g.Result() // errors are reported at the end
	functions := file.Functions()
	function := functions[len(functions)-1]
	before := slices.Clip(function.Nodes)
	slots := make([][]*ir.Instruction, n)
	for slot := range slots {
		function.Nodes = nil
		body(slot)
		slots[slot] = function.Instructions()
	}
	function.Nodes = before
	for i, first := range slots[0] {
		function.AddInstruction(first)
		for _, slot := range slots[1:] {
			if loadsConstant(slot[i:]) {
				rename(slot[i+1:], slot[i].Outputs[0], first.Outputs[0])
			} else {
				function.AddInstruction(slot[i])
			}
		}
	}
}

// loadsConstant reports whether the first instruction loads one that the others leave alone, so that slots can share it.
func loadsConstant(instructions []*ir.Instruction) bool {
	load := instructions[0]
	from, ok := load.Operands[0].(mem)
	changes := func(later *ir.Instruction) bool { return slices.Contains(later.Outputs, load.Operands[1]) }
	return ok && from.Symbol.Static && len(load.Operands) == 2 && !slices.ContainsFunc(instructions[1:], changes)
}

func rename(instructions []*ir.Instruction, from, to op) {
	for _, instruction := range instructions {
		for _, operands := range [][]op{instruction.Operands, instruction.Inputs} {
			for i := range operands {
				if operands[i] == from {
					operands[i] = to
				}
			}
		}
	}
}

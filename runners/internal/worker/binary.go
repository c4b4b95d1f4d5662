package worker

import (
	"debug/elf"
	"fmt"
	"os"
	"slices"
)

// A Binary is a Linux program that can be sent to other machines as their worker.
type Binary struct {
	Path string
	// Arch is its GOARCH.
	Arch string
	// Dynamic is set if it needs the C library of the machine that built it.
	Dynamic bool
}

var architectures = map[elf.Machine]string{elf.EM_X86_64: "amd64", elf.EM_AARCH64: "arm64"}

// FindBinary examines the program at path, or else this one. It refuses one that is not for Linux, or of another build.
func FindBinary(path string) (b Binary, err error) {
	if path == "" {
		if path, err = Self(); err != nil {
			return b, err
		}
	}
	file, err := os.Open(path)
	if err != nil {
		return b, fmt.Errorf("reading the worker binary: %w", err)
	}
	defer file.Close()
	program, err := elf.NewFile(file)
	if err != nil || architectures[program.Machine] == "" {
		return b, fmt.Errorf("%s is not a program for Linux on amd64 or arm64: %s", path, HowToBuild("amd64"))
	}
	dynamic := slices.ContainsFunc(program.Progs, func(p *elf.Prog) bool { return p.Type == elf.PT_INTERP })
	return Binary{path, architectures[program.Machine], dynamic}, checkFile(path)
}

// HowToBuild is the remedy for a binary that the workers' machines cannot run.
func HowToBuild(arch string) string {
	return fmt.Sprintf("build it with CGO_ENABLED=0 GOOS=linux GOARCH=%s, and name the result in the engine option worker_binary", arch)
}

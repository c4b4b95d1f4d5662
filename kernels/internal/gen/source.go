package main

import (
	"go/ast"
	"go/constant"
	"go/parser"
	"go/token"
	"go/types"
	"log"
	"path/filepath"
)

// A source is the type-checked files that declare the kernels. They are checked
// alone, so generating works even while the rest of the package does not compile.
type source struct {
	pkg  *types.Package
	info types.Info
}

func readSource(dir string, names ...string) (s *source, err error) {
	positions, files := token.NewFileSet(), make([]*ast.File, len(names))
	for i, name := range names {
		if files[i], err = parser.ParseFile(positions, filepath.Join(dir, name), nil, 0); err != nil {
			return nil, err
		}
	}
	s = &source{info: types.Info{Types: map[ast.Expr]types.TypeAndValue{}}}
	s.pkg, err = new(types.Config).Check("kernels", positions, files, &s.info)
	return s, err
}

// signature returns the type of a function field of a struct.
func (s *source) signature(structName, field string) *types.Signature {
	found, _, _ := types.LookupFieldOrMethod(s.pkg.Scope().Lookup(structName).Type(), false, s.pkg, field)
	if found == nil {
		log.Fatalf("%s has no field %s", structName, field)
	}
	return found.Type().(*types.Signature)
}

// integer returns the value of a constant.
func (s *source) integer(name string) int {
	value, _ := constant.Int64Val(s.pkg.Scope().Lookup(name).(*types.Const).Val())
	return int(value)
}

// float returns the value of a constant.
func (s *source) float(name string) float32 {
	value, _ := constant.Float32Val(s.pkg.Scope().Lookup(name).(*types.Const).Val())
	return value
}

// matrix returns the value of a [][]float32 variable.
func (s *source) matrix(name string) [][]float32 {
	for _, init := range s.info.InitOrder {
		if init.Lhs[0].Name() != name {
			continue
		}
		var matrix [][]float32
		for _, literal := range init.Rhs.(*ast.CompositeLit).Elts {
			var row []float32
			for _, element := range literal.(*ast.CompositeLit).Elts {
				value, _ := constant.Float32Val(s.info.Types[element].Value)
				row = append(row, value)
			}
			matrix = append(matrix, row)
		}
		return matrix
	}
	log.Fatalf("there is no matrix %s", name)
	return nil
}

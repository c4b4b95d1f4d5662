// Package plan compiles programs of kernel calls and runs them.
//
// A [Builder] holds a program whose variables have known shapes and are written
// once. Passes write and rewrite it; package nn lists them. A [Cache] then
// folds what depends only on constants, places the other variables in one
// arena, and keeps the resulting plan for later inputs of the same shapes.
//
// The package knows no arithmetic: kernels come from package ops.
package plan

//go:build library

// Command library is the shared library through which Python scores in its own process:
//
//	go build -tags library -buildmode=c-shared ./python/library
//
// Rows come and go by Arrow's C data interface. Each function takes and gives JSON, and the caller frees what it gets.
// A reply with "error" also has its "kind": type, value or panic.
package main

// #include <stdint.h>
// #include <stdlib.h>
import "C"

import (
	"context"
	"encoding/json"
	"errors"
	"runtime/cgo"
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow/cdata"
	"github.com/apache/arrow-go/v18/arrow/memory/mallocator"

	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/python/internal/resident"
)

// Results are in C's memory, which Python frees when it likes, and which the garbage collector does not have to double.
var allocator = mallocator.NewMallocator()

// ballast is never touched, so it takes no memory. Without it, a heap this small would be collected after every few rows.
var ballast = make([]byte, 16<<20)

func main() { _ = ballast }

type reply = map[string]any

func answer(work func() (reply, error)) *C.char {
	r, err := func() (_ reply, err error) {
		defer resident.Recover(&err)
		return work()
	}()
	switch {
	case errors.Is(err, resident.ErrPanic):
		r = reply{"error": err.Error(), "kind": "panic"}
	case errors.Is(err, resident.ErrType):
		r = reply{"error": err.Error(), "kind": "type"}
	case err != nil:
		r = reply{"error": err.Error(), "kind": "value"}
	}
	text, _ := json.Marshal(r) // it is plain data
	return C.CString(string(text))
}

//export gradbeam_open
func gradbeam_open(request *C.char) *C.char {
	return answer(func() (reply, error) {
		var r resident.Request
		if err := json.Unmarshal([]byte(C.GoString(request)), &r); err != nil {
			return nil, err
		}
		m, err := resident.Open(context.Background(), r)
		if err != nil {
			return nil, err
		}
		return reply{"handle": cgo.NewHandle(m), "inputs": m.Inputs, "rows": m.Rows * nn.Threads()}, nil
	})
}

// gradbeam_predict only borrows the rows, so the caller releases them. It fills the results, unless it fails.
//
//export gradbeam_predict
func gradbeam_predict(handle C.uintptr_t, shape *C.char, rows, schema, results, resultSchema unsafe.Pointer) *C.char {
	return answer(func() (reply, error) {
		m := cgo.Handle(handle).Value().(*resident.Model)
		var rowShape []int
		if err := json.Unmarshal([]byte(C.GoString(shape)), &rowShape); err != nil {
			return nil, err
		}
		record, err := borrow(rows, schema)
		if err != nil {
			return nil, err
		}
		scored, rejects, err := m.Predict(record, rowShape, allocator)
		if err != nil {
			return nil, err
		}
		defer scored.Release()
		cdata.ExportArrowRecordBatch(scored, (*cdata.CArrowArray)(results), (*cdata.CArrowSchema)(resultSchema))
		return reply{"rejects": rejects}, nil
	})
}

//export gradbeam_close
func gradbeam_close(handle C.uintptr_t) *C.char {
	return answer(func() (reply, error) {
		cgo.Handle(handle).Delete()
		return reply{}, nil
	})
}

//export gradbeam_free
func gradbeam_free(text *C.char) { C.free(unsafe.Pointer(text)) }

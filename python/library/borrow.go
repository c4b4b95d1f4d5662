//go:build library

package main

/*
#include <stdint.h>
#include <stddef.h>

// This is Arrow's ArrowArray.
struct rows {
	int64_t sizes[5];
	void *buffers, *children, *dictionary;
	void (*release)(struct rows *);
	void *private_data;
};

static void release_nothing(struct rows *r) { r->release = NULL; }

static struct rows borrowed(struct rows *r) {
	struct rows copy = *r;
	copy.release = release_nothing;
	return copy;
}
*/
import "C"

import (
	"unsafe"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/cdata"
)

// borrow imports a batch, and leaves it to its owner. Left to Go, it would be released
// by some later collection, on a thread that has no business taking Python's lock.
func borrow(rows, schema unsafe.Pointer) (arrow.RecordBatch, error) {
	loan := C.borrowed((*C.struct_rows)(rows))
	return cdata.ImportCRecordBatch((*cdata.CArrowArray)(unsafe.Pointer(&loan)), (*cdata.CArrowSchema)(schema))
}

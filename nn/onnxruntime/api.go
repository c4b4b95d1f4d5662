//go:build onnxruntime

package onnxruntime

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gradbeam/gradbeam/internal/base/once"
)

// apiVersion is that of ONNX Runtime 1.18, the first to take external weights from memory.
const apiVersion = 18

// A function is a place in the C API's table, OrtApi, which only ever grows.
type function int

const (
	getErrorMessage                          function = 2
	createEnv                                function = 3
	disableTelemetryEvents                   function = 6
	createSessionFromArray                   function = 8
	runSession                               function = 9
	createSessionOptions                     function = 10
	setIntraOpNumThreads                     function = 24
	createTensorWithData                     function = 49
	getTensorMutableData                     function = 51
	getTensorElementType                     function = 60
	getDimensionsCount                       function = 61
	getDimensions                            function = 62
	getTensorTypeAndShape                    function = 65
	createCPUMemoryInfo                      function = 69
	releaseStatus                            function = 93
	releaseSession                           function = 95
	releaseValue                             function = 96
	releaseTensorTypeAndShapeInfo            function = 99
	releaseSessionOptions                    function = 100
	addSessionConfigEntry                    function = 130
	appendExecutionProviderCUDA              function = 204
	createCUDAProviderOptions                function = 205
	updateCUDAProviderOptions                function = 206
	releaseCUDAProviderOptions               function = 208
	addExternalInitializersFromFilesInMemory function = 279

	functionCount = 280
)

// A library is ONNX Runtime, loaded. It stays for the life of the process.
type library struct {
	table       *[functionCount]uintptr
	env, memory uintptr
}

var libraries once.Map[string, *library]

func openLibrary(path string) (*library, error) {
	l, err := libraries.Open(path, func() (*library, error) { return loadLibrary(path) })
	if err != nil {
		return nil, fmt.Errorf("loading ONNX Runtime: %w (set %s to its shared library, version 1.18 or later)", err, libraryVariable)
	}
	return l, nil
}

func loadLibrary(path string) (*library, error) {
	if err := os.Setenv("ORT_DISABLE_TELEMETRY", "1"); err != nil { // it is on by default
		return nil, err
	}
	handle, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, err
	}
	getBase, err := purego.Dlsym(handle, "OrtGetApiBase")
	if err != nil {
		return nil, err
	}
	base, _, _ := purego.SyscallN(getBase)
	table, _, _ := purego.SyscallN(*inC[uintptr](base), apiVersion)
	if table == 0 {
		return nil, fmt.Errorf("%s is too old", path)
	}
	const logFatalOnly, deviceAllocator, defaultMemory = 4, 0, 0
	l := &library{table: inC[[functionCount]uintptr](table)}
	if err := l.try(createEnv, logFatalOnly, uintptr(unsafe.Pointer(cString("gradbeam"))), uintptr(unsafe.Pointer(&l.env))); err != nil {
		return nil, err
	}
	return l, errors.Join(l.try(disableTelemetryEvents, l.env), l.try(createCPUMemoryInfo, deviceAllocator, defaultMemory, uintptr(unsafe.Pointer(&l.memory))))
}

// call calls a function that returns no status.
func (l *library) call(f function, handle uintptr) uintptr {
	result, _, _ := purego.SyscallN(l.table[f], handle)
	return result
}

// try calls a function that returns a status. A pointer that is converted in the
// list of arguments stays valid during the call.
//
//go:uintptrescapes
func (l *library) try(f function, args ...uintptr) error {
	status, _, _ := purego.SyscallN(l.table[f], args...)
	if status == 0 {
		return nil
	}
	defer l.call(releaseStatus, status)
	var text []byte
	for at := l.call(getErrorMessage, status); *inC[byte](at) != 0; at++ {
		text = append(text, *inC[byte](at))
	}
	return errors.New("ONNX Runtime: " + strings.Join(strings.Fields(string(text)), " "))
}

// inC points to memory that C owns.
func inC[T any](address uintptr) *T { return *(**T)(unsafe.Pointer(&address)) }

func cString(s string) *byte { return &append([]byte(s), 0)[0] }

func cStrings(list ...string) []*byte {
	pointers := make([]*byte, len(list))
	for i, s := range list {
		pointers[i] = cString(s)
	}
	return pointers
}

//go:build xla

package pjrt

import (
	"fmt"
	"os"
	"strings"
	"unsafe"

	"github.com/ebitengine/purego"

	"github.com/gradbeam/gradbeam/internal/base/once"
)

// A function is a place in the table PJRT_Api, which only ever grows.
type function int

const (
	errorDestroy               function = 0
	errorMessage               function = 1
	errorGetCode               function = 2
	pluginInitialize           function = 3
	eventDestroy               function = 5
	eventAwait                 function = 8
	clientCreate               function = 10
	clientPlatformName         function = 12
	clientAddressableDevices   function = 16
	clientCompile              function = 20
	clientBufferFromHostBuffer function = 22
	deviceDescriptionKind      function = 26
	deviceGetDescription       function = 29
	loadedExecutableDestroy    function = 50
	loadedExecutableExecute    function = 55
	bufferDestroy              function = 58
	bufferToHostBuffer         function = 70

	functionCount = 71
)

// A handle points to something that the plugin owns.
type handle uintptr

// A header begins every struct of the API.
type header struct{ size, extension uintptr }

// A span is a pointer and a length, as the API lays them out.
type span[T any] struct {
	first *T
	count int
}

func spanOf[T any](s []T) span[T] { return span[T]{unsafe.SliceData(s), len(s)} }
func (s span[T]) slice() []T      { return unsafe.Slice(s.first, s.count) }

// A plugin is PJRT_Api. It stays loaded for the life of the process.
type plugin struct {
	header
	_            header
	major, minor int32
	functions    [functionCount]uintptr
}

var plugins once.Map[string, *plugin]

func load(path string) (*plugin, error) {
	return plugins.Open(path, func() (*plugin, error) { return loadPlugin(path) })
}

func loadPlugin(path string) (*plugin, error) {
	// XLA would log pages about a fault that it also returns.
	if _, set := os.LookupEnv("TF_CPP_MIN_LOG_LEVEL"); !set {
		_ = os.Setenv("TF_CPP_MIN_LOG_LEVEL", "3") // the name is valid
	}
	library, err := purego.Dlopen(path, purego.RTLD_NOW|purego.RTLD_LOCAL)
	if err != nil {
		return nil, fmt.Errorf("loading the PJRT plugin: %w", err)
	}
	address, err := purego.Dlsym(library, "GetPjrtApi")
	if err != nil {
		return nil, fmt.Errorf("%s is no PJRT plugin: %w", path, err)
	}
	var getAPI func() *plugin
	purego.RegisterFunc(&getAPI, address)
	p := getAPI()
	if p.major != 0 || p.size < unsafe.Sizeof(*p) {
		return nil, fmt.Errorf("%s has version %d.%d of PJRT, which gradbeam cannot drive", path, p.major, p.minor)
	}
	if err := call(p, pluginInitialize, &header{}); err != nil {
		return nil, fmt.Errorf("starting %s: %w", path, err)
	}
	return p, nil
}

// invoke passes a struct that begins with a header, and returns the function's error.
func invoke[T any](p *plugin, f function, args *T) handle {
	(*header)(unsafe.Pointer(args)).size = unsafe.Sizeof(*args)
	result, _, _ := purego.SyscallN(p.functions[f], uintptr(unsafe.Pointer(args)))
	return handle(result)
}

// handleArgs serves the functions that take only a handle.
type handleArgs struct {
	_      header
	handle handle
}

// textArgs serves those that give a text about it.
type textArgs struct {
	_      header
	handle handle
	text   span[byte]
}

// A status is an error of the plugin.
type status struct {
	code    int32
	message string
}

const resourceExhausted = 8

func (s *status) Error() string { return s.message }

func call[T any](p *plugin, f function, args *T) error {
	failure := invoke(p, f, args)
	if failure == 0 {
		return nil
	}
	defer invoke(p, errorDestroy, &handleArgs{handle: failure})
	message := textArgs{handle: failure}
	invoke(p, errorMessage, &message)
	code := struct {
		handleArgs
		code int32
	}{handleArgs: handleArgs{handle: failure}}
	invoke(p, errorGetCode, &code)
	return &status{code.code, strings.Join(strings.Fields(string(message.text.slice())), " ")}
}

func (p *plugin) text(f function, of handle) (string, error) {
	args := textArgs{handle: of}
	err := call(p, f, &args)
	return string(args.text.slice()), err
}

// destroy is for functions that fail only on a handle that is not one.
func (p *plugin) destroy(f function, h handle) { _ = call(p, f, &handleArgs{handle: h}) }

func (p *plugin) await(event handle) error {
	defer p.destroy(eventDestroy, event)
	return call(p, eventAwait, &handleArgs{handle: event})
}

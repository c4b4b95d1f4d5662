// Package jvm runs Java servers that do not outlive this process.
package jvm

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/base/java"
	"github.com/gradbeam/gradbeam/runners/internal/jvm/helpers"
)

// Dir stands for a server's temporary folder in its flags, arguments and environment.
// Only this user can enter it.
const Dir = "@DIR@"

// Sockets stands for as private a folder, whose path is short enough for a socket's.
const Sockets = "@SOCKETS@"

//go:embed supervise.sh
var supervise string

// succeeded is the supervisor's last line for a command that exits with 0.
const succeeded = "exited normally\n"

// A Command describes a Java server.
type Command struct {
	Name      string // for messages
	ClassPath string
	Flags     []string // the JVM's
	Hidden    []string // flags that stay off the command line
	Main      string
	Args      []string
	Env       []string
	Prepare   func(dir string) error // fills the temporary folder; may be nil
	Debug     io.Writer              // for the server's output; may be nil
	Notices   io.Writer              // for the lines of it that are meant for people; may be nil
	Patient   bool                   // set if it waits for a cluster, which may take any time
	Grace     time.Duration          // how long it may clear up when it is stopped

	helperJar string // where the helpers are installed; if empty, the temporary folder gets them
}

// A Process is a running server.
type Process struct {
	name, dir, sockets string
	patient            bool
	lifeline           io.Closer
	output             *output
	exited             chan struct{}
}

// Start starts a server. The server, all processes that it starts and its
// temporary folder are gone after Stop, or once this process dies in any way.
func Start(c Command) (*Process, error) {
	p, err := start(c)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", c.Name, err)
	}
	return p, nil
}

func start(c Command) (_ *Process, err error) {
	program, err := java.Find()
	if err != nil {
		return nil, err
	}
	temporary, err := filepath.Abs(os.TempDir())
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp(temporary, "gradbeam-jvm-")
	if err != nil {
		return nil, err
	}
	p := &Process{name: c.Name, dir: dir, patient: c.Patient, output: &output{debug: c.Debug, notices: c.Notices}, exited: make(chan struct{})}
	defer func() {
		if err != nil {
			err = errors.Join(err, os.RemoveAll(dir), os.RemoveAll(p.sockets))
		}
	}()
	if p.sockets, err = socketFolder(dir); err != nil {
		return nil, err
	}
	args, err := c.prepare(dir)
	if err != nil {
		return nil, err
	}
	supervisor := []string{"-c", supervise, "gradbeam-supervisor", dir, p.sockets, fmt.Sprint(int(c.Grace.Seconds())), program}
	cmd := exec.Command("/bin/sh", append(supervisor, p.expand(args)...)...)
	// Without NO_GCE_CHECK, Google's libraries in Beam probe the cloud's metadata address.
	cmd.Env = slices.Concat(os.Environ(), []string{"NO_GCE_CHECK=true"}, p.expand(c.Env))
	cmd.Stdout, cmd.Stderr = p.output, p.output
	cmd.WaitDelay = time.Second
	if err := ownProcessGroup(cmd); err != nil {
		return nil, err
	}
	if p.lifeline, err = cmd.StdinPipe(); err != nil {
		return nil, err
	}
	if err := cmd.Start(); err != nil {
		return nil, err
	}
	go func() {
		_ = cmd.Wait() // the supervisor always ends by killing its own group
		close(p.exited)
	}()
	return p, nil
}

// prepare fills the temporary folder, and returns Java's arguments.
func (c Command) prepare(dir string) ([]string, error) {
	if c.Prepare != nil {
		if err := c.Prepare(dir); err != nil {
			return nil, err
		}
	}
	jar := cmp.Or(c.helperJar, filepath.Join(dir, helpers.Name))
	if err := helpers.Install(jar); err != nil {
		return nil, err
	}
	hidden, err := hideFlags(dir, c.Hidden)
	own := []string{"-Dgradbeam.jar=" + jar, helpers.SocketsFlag + Sockets}
	classPath := jar + string(os.PathListSeparator) + c.ClassPath
	return slices.Concat(own, hidden, c.flags(), []string{"-cp", classPath, c.Main}, c.Args), err
}

// Expand puts the server's folders in place of Dir and Sockets.
func (p *Process) Expand(word string) string {
	return strings.NewReplacer(Dir, p.dir, Sockets, p.sockets).Replace(word)
}

func (p *Process) expand(words []string) []string {
	expanded := make([]string, len(words))
	for i, word := range words {
		expanded[i] = p.Expand(word)
	}
	return expanded
}

// Stop kills the server and waits until nothing of it is left.
func (p *Process) Stop() {
	_ = p.lifeline.Close() // already closed if the server has exited
	<-p.exited
}

// Err is nil while the server runs, and afterwards gives its last words.
func (p *Process) Err() error {
	select {
	case <-p.exited:
		return fmt.Errorf("%s stopped: %s", p.name, p.output.lastWords())
	default:
		return nil
	}
}

// Await polls ready until it returns nil, the server exits, or three minutes pass and it is not patient.
func (p *Process) Await(ctx context.Context, ready func(context.Context) error) error {
	var tooLong <-chan time.Time
	if !p.patient {
		tooLong = time.After(3 * time.Minute)
	}
	for {
		err := ready(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-p.exited:
			return p.Err()
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-tooLong:
			return fmt.Errorf("%s did not come up in three minutes: %w", p.name, err)
		case <-time.After(25 * time.Millisecond):
		}
	}
}

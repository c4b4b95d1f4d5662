package jvm

import (
	"bytes"
	"io"
	"regexp"
	"slices"
	"strings"
)

const keptBytes = 32 << 10

var javaProblem = regexp.MustCompile(`(?m)^(?:Caused by: |Exception in thread "main" |Error: |Unrecognized |Invalid ).*`)

var launcherFarewell = regexp.MustCompile(`^Error: (Could not create the Java Virtual Machine|A fatal exception)`)

// output keeps the end of what a server prints. Package exec writes it from one
// goroutine, and it is read only after that has ended.
type output struct {
	debug, notices io.Writer
	tail           []byte
	line           []byte // the beginning of an unfinished one
}

func (o *output) Write(p []byte) (int, error) {
	if o.debug != nil {
		_, _ = o.debug.Write(p) // a broken log must not block the server
	}
	o.passNotices(p)
	o.tail = append(o.tail, p...)
	if extra := len(o.tail) - keptBytes; extra > keptBytes {
		o.tail = append(o.tail[:0], o.tail[extra:]...)
	}
	return len(p), nil
}

// passNotices passes on the lines that Launch.java has marked.
func (o *output) passNotices(p []byte) {
	for piece := range bytes.Lines(p) {
		if o.line = append(o.line, piece...); !bytes.HasSuffix(piece, []byte("\n")) {
			continue
		}
		if notice, ok := bytes.CutPrefix(o.line, []byte("gradbeam: ")); ok && o.notices != nil {
			_, _ = o.notices.Write(notice)
		}
		o.line = o.line[:0]
	}
}

// lastWords is the last line, or the last cause that Java named unless the server was killed.
func (o *output) lastWords() string {
	text := strings.TrimSpace(strings.TrimSuffix(string(o.tail), succeeded))
	last := text[strings.LastIndexByte(text, '\n')+1:]
	if last == "" || strings.Contains(last, "Killed") {
		return "it was killed or gave no reason (is memory short?)"
	}
	problems := slices.DeleteFunc(javaProblem.FindAllString(text, -1), launcherFarewell.MatchString)
	if len(problems) > 0 {
		return strings.TrimPrefix(strings.TrimPrefix(problems[len(problems)-1], "Caused by: "), "Error: gradbeam: ")
	}
	return last
}

version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    errcheck:
      # Calls whose failure leaves nothing to do: closing what was only read, clearing up, printing for people.
      # Data is written through storage.Writer, whose Commit is always checked.
      exclude-functions:
        - (*os.File).Close
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (io.ReadSeekCloser).Close
        - (github.com/gradbeam/gradbeam/io/storage.Reader).Close
        - (*github.com/gradbeam/gradbeam/io/internal/stream.Reader).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - (*google.golang.org/grpc.ClientConn).Close
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - os.Remove
        - os.RemoveAll
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: exported
          arguments: [disable-stuttering-check]
        - name: package-comments
        - name: error-return
        - name: errorf
        - name: receiver-naming
        - name: unreachable-code

formatters:
  enable:
    - gofmt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

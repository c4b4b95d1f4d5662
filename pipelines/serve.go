package pipelines

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/pipelines/internal/console"
	"github.com/gradbeam/gradbeam/pipelines/internal/driver"
	"github.com/gradbeam/gradbeam/pipelines/internal/predicting"
	"github.com/gradbeam/gradbeam/pipelines/internal/serve"
)

// mostBodyLimit keeps a body's text within what one Arrow column can hold.
const mostBodyLimit = 1 << 30

// ServeParams says what [Serve] does. A zero limit is the default one.
type ServeParams struct {
	// Job gives, under predict, how a foreign model is fed and read, and platform.threads.
	Job Job
	// Model is as in [PredictParams].
	Model string
	// Keep, Inputs, Probabilities, Top and Threshold are as in [PredictParams].
	Keep          []string
	Inputs        []string
	Probabilities bool
	Top           int
	Threshold     *float64

	// Listen is HOST:PORT, by default 127.0.0.1:8080. Port 0 takes a free one.
	Listen string
	// Token, if set, must come with each request as a bearer token. Any address but loopback needs one.
	Token string
	// Name is the model's in the Open Inference protocol; by default, that of its file or folder.
	Name string
	// MaxBody is the most bytes in a request's body, by default 32 MiB.
	MaxBody int64
	// MaxRequests is the most requests in hand at once, by default 1,024.
	MaxRequests int
	// Timeout is the most time to read and score a request, by default 30 seconds.
	Timeout time.Duration

	// Ready, if set, is called with the address once requests can be sent to it.
	Ready   func(net.Addr)
	Console Console
}

// Serve answers HTTP requests with the model's predictions, as docs/serve.md
// describes, and takes up each model that replaces it. When ctx ends, it
// finishes the requests in hand and returns nil. It runs no pipeline.
func Serve(ctx context.Context, p ServeParams) (err error) {
	settings := p.Job.settings
	config := serve.Config{
		Options: predictor.Options{Keep: p.Keep, Inputs: p.Inputs, AllProbabilities: p.Probabilities, Threshold: p.Threshold, Top: p.Top},
		Name:    p.Name, Token: p.Token, MaxBody: p.MaxBody, MaxRequests: p.MaxRequests, Timeout: p.Timeout,
		Notice: console.Console(p.Console).Notice,
	}
	address, err := serve.Address(p.Listen, p.Token)
	if err := cmp.Or(p.check(), err, config.Options.Check(), settings.Check()); err != nil {
		return console.Usage(err)
	}
	if config.Model, err = predicting.ModelRef(ctx, settings, p.Model, "", console.Console(p.Console)); err != nil {
		return err
	}
	driver.UseThreads(settings.Platform)
	server, err := serve.New(ctx, config)
	if err != nil {
		return err
	}
	listener, err := net.ListenTCP("tcp", address)
	if err != nil {
		return fmt.Errorf("%w (choose another with `Listen` HOST:PORT)", err)
	}
	console.Console(p.Console).Notice("Model: %s", server)
	if model, err := config.Model.Load(ctx); err == nil && model.Describe(config.Model.Path) != "" {
		console.Console(p.Console).Notice("       %s", model.Describe(config.Model.Path))
	}
	console.Console(p.Console).Result("Listening on http://%s", listener.Addr())
	if p.Ready != nil {
		p.Ready(listener.Addr())
	}
	return server.Serve(ctx, listener)
}

func (p ServeParams) check() error {
	switch {
	case p.Model == "":
		return errors.New("no model: give `Model` with a run folder or an ONNX file")
	case p.MaxBody < 0 || p.MaxBody > mostBodyLimit:
		return errors.New("`MaxBody` must be from 1 byte to 1GiB")
	case p.MaxRequests < 0 || p.Timeout < 0:
		return errors.New("`MaxRequests` and `Timeout` cannot be negative")
	case strings.Contains(p.Name, "/"):
		return errors.New("`Name` is one part of a URL, and cannot have a slash")
	}
	return nil
}

// Package portable submits jobs through Beam's job API, which Prism and the
// Flink and Spark job servers share.
package portable

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"strings"
	"time"

	"github.com/apache/beam/sdks/v2/go/container/tools"
	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/xlangx"
	jobpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/jobmanagement_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/universal/runnerlib"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/util/grpcx"
	"google.golang.org/grpc"
	"google.golang.org/grpc/status"

	"github.com/gradbeam/gradbeam/runners/internal/failure"
	"github.com/gradbeam/gradbeam/runners/internal/worker"
)

// patience bounds the calls that are made, or finished, after a job's context has ended.
const patience = 5 * time.Second

// A Job is a translated pipeline, ready to submit.
type Job struct {
	Name     string // unique, so that the job can be found on its cluster
	Pipeline *pipepb.Pipeline
	Options  map[string]any // Beam pipeline options, by their snake_case names
}

// NewJob translates p for workers that the engine starts as env says.
func NewJob(ctx context.Context, p *beam.Pipeline, env *pipepb.Environment) (Job, error) {
	edges, _, err := p.Build()
	if err != nil {
		return Job{}, fmt.Errorf("invalid pipeline: %w", err)
	}
	xlangx.ResolveArtifacts(ctx, edges, nil)
	pipeline, err := graphx.Marshal(edges, &graphx.Options{Environment: env})
	if err != nil {
		return Job{}, fmt.Errorf("invalid pipeline: %w", err)
	}
	name := "gradbeam-" + strings.ToLower(rand.Text()[:12])
	return Job{name, pipeline, map[string]any{
		"job_name":    name,
		"app_name":    name,
		"experiments": []string{"beam_fn_api"},
		"go_options":  worker.Options(ctx),
	}}, nil
}

// UsesDocker reports whether some of the job's workers would run in containers.
func (j Job) UsesDocker() bool {
	for _, env := range j.Pipeline.GetComponents().GetEnvironments() {
		if env.GetUrn() == graphx.URNEnvDocker {
			return true
		}
	}
	return false
}

// A Service is a job server.
type Service struct {
	Client jobpb.JobServiceClient
	Route  []grpc.DialOption // how to reach the addresses that the server names; may be nil
	Debug  io.Writer         // for the job's messages; may be nil
}

// Run submits a job and waits for its end, or cancels it when ctx ends.
// The id is empty if the job was never started.
func (s Service) Run(ctx context.Context, job Job) (id string, err error) {
	if id, err = s.submit(ctx, job); err == nil {
		err = s.wait(ctx, id)
	}
	if err == nil || ctx.Err() == nil {
		return id, err
	}
	if id != "" {
		afterwards, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer stop()
		if _, err := s.Client.Cancel(afterwards, &jobpb.CancelJobRequest{JobId: id}); err != nil {
			return id, fmt.Errorf("%w; job %s may still be running: %s", context.Cause(ctx), job.Name, status.Convert(err).Message())
		}
	}
	return id, context.Cause(ctx)
}

// Counters lists the names of a finished job's counters in a namespace.
func (s Service) Counters(ctx context.Context, id, namespace string) (names []string, err error) {
	response, err := s.Client.GetJobMetrics(ctx, &jobpb.GetJobMetricsRequest{JobId: id})
	for _, metric := range response.GetMetrics().GetAttempted() {
		if labels := metric.GetLabels(); labels["NAMESPACE"] == namespace {
			names = append(names, labels["NAME"])
		}
	}
	return names, err
}

func (s Service) submit(ctx context.Context, job Job) (id string, err error) {
	named := map[string]any{}
	for name, value := range job.Options {
		named["beam:option:"+name+":v1"] = value
	}
	options, err := tools.OptionsToProto(named)
	if err != nil {
		return "", fmt.Errorf("encoding the job's options: %w", err)
	}
	prepared, err := s.Client.Prepare(ctx, &jobpb.PrepareJobRequest{Pipeline: job.Pipeline, PipelineOptions: options, JobName: job.Name})
	if err != nil {
		return "", refused(err)
	}
	if err := s.stage(ctx, prepared); err != nil {
		return "", fmt.Errorf("cannot reach the job server's artifact service at %s: %w", prepared.GetArtifactStagingEndpoint().GetUrl(), err)
	}

	// If this call were dropped, a job could start whose id nobody knows.
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, stop) })()
	started, err := s.Client.Run(lingering, &jobpb.RunJobRequest{PreparationId: prepared.GetPreparationId(), RetrievalToken: prepared.GetStagingSessionToken()})
	if err != nil {
		return "", refused(err)
	}
	return started.GetJobId(), nil
}

func refused(err error) error {
	return fmt.Errorf("the job server did not take the job: %s", status.Convert(err).Message())
}

// stage sends the files of cross-language transforms. Java servers insist on
// the exchange even when there are none.
func (s Service) stage(ctx context.Context, prepared *jobpb.PrepareJobResponse) error {
	conn, err := worker.Dial(prepared.GetArtifactStagingEndpoint().GetUrl(), s.Route...)
	if err != nil {
		return err
	}
	defer conn.Close()
	return runnerlib.StageViaPortableAPI(grpcx.WriteWorkerID(ctx, prepared.GetPreparationId()), conn, "", prepared.GetStagingSessionToken())
}

// wait follows a job's messages to its end. Errors may come before or after the final state.
func (s Service) wait(ctx context.Context, id string) error {
	ctx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	stream, err := s.Client.GetMessageStream(ctx, &jobpb.JobMessagesRequest{JobId: id})
	var problems []string
	var state jobpb.JobState_Enum
	for err == nil && (!ended(state) || state == jobpb.JobState_FAILED && len(problems) == 0) {
		var update *jobpb.JobMessagesResponse
		update, err = stream.Recv()
		if event := update.GetStateResponse(); event != nil {
			state = event.GetState()
		}
		if message := update.GetMessageResponse(); message != nil {
			if s.Debug != nil {
				fmt.Fprintln(s.Debug, message.GetMessageText())
			}
			if message.GetImportance() == jobpb.JobMessage_JOB_MESSAGE_ERROR {
				problems = append(problems, message.GetMessageText())
			}
		}
	}
	if errors.Is(err, io.EOF) && !ended(state) {
		var event *jobpb.JobStateEvent
		event, err = s.Client.GetState(ctx, &jobpb.GetJobStateRequest{JobId: id})
		state = event.GetState()
	}
	switch {
	case state == jobpb.JobState_DONE:
		return nil
	case state == jobpb.JobState_FAILED:
		return failure.Explain(problems...)
	case err != nil && !ended(state):
		return fmt.Errorf("lost the job server while the job ran: %s", status.Convert(err).Message())
	default:
		return fmt.Errorf("the job did not finish: the engine reports it as %s", strings.ToLower(state.String()))
	}
}

func ended(state jobpb.JobState_Enum) bool {
	switch state {
	case jobpb.JobState_DONE, jobpb.JobState_FAILED, jobpb.JobState_CANCELLED, jobpb.JobState_DRAINED, jobpb.JobState_UPDATED:
		return true
	default:
		return false
	}
}

package dataflow

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"time"

	retrygo "github.com/avast/retry-go/v4"
	"golang.org/x/oauth2"
	df "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"

	"github.com/gradbeam/gradbeam/runners/internal/failure"
)

const (
	// patience bounds the calls that are made, or finished, after a job's context has ended.
	patience = 30 * time.Second
	// Pauses between calls double from the first to the longest.
	firstPause, longestPause = 50 * time.Millisecond, 15 * time.Second
	// attempts at one call ride out about five minutes of trouble.
	attempts = 28
)

type service struct {
	jobs            *df.ProjectsLocationsJobsService
	project, region string
	notices         io.Writer
}

// run creates a job and waits for its end. It cancels a job that it stops
// waiting for, since that would go on costing money.
func (s service) run(ctx context.Context, job *df.Job) error {
	lingering, stop := context.WithCancel(context.WithoutCancel(ctx))
	defer stop()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(patience, stop) })()

	job.ClientRequestId = job.Name // makes a repeated request return the same job
	created, err := retry(lingering, s.jobs.Create(s.project, s.region, job).Context(lingering).Do)
	if err != nil {
		return fmt.Errorf("cannot create a Dataflow job in project %s, region %s: %w", s.project, s.region, err)
	}
	id := created.Id
	fmt.Fprintf(s.notices, "Dataflow job: https://console.cloud.google.com/dataflow/jobs/%s/%s?project=%s\n", s.region, id, s.project)

	state, err := s.finalState(ctx, id)
	switch {
	case err != nil:
		s.cancel(ctx, id)
		return fmt.Errorf("lost sight of Dataflow job %s: %w", id, err)
	case state == "done":
		return nil
	case state == "failed":
		return s.cause(ctx, id)
	default:
		return fmt.Errorf("the job did not finish: Dataflow reports job %s as %s", id, state)
	}
}

func (s service) finalState(ctx context.Context, id string) (string, error) {
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		job, err := retry(ctx, s.jobs.Get(s.project, s.region, id).Context(ctx).Do)
		if err != nil {
			return "", err
		}
		switch state := strings.ToLower(strings.TrimPrefix(job.CurrentState, "JOB_STATE_")); state {
		case "done", "failed", "cancelled", "drained", "updated":
			return state, nil
		}
		select {
		case <-time.After(pause):
		case <-ctx.Done():
			return "", context.Cause(ctx)
		}
	}
}

func (s service) cancel(ctx context.Context, id string) {
	ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
	defer stop()
	update := s.jobs.Update(s.project, s.region, id, &df.Job{RequestedState: "JOB_STATE_CANCELLED"})
	if _, err := retry(ctx, update.Context(ctx).Do); err != nil {
		fmt.Fprintf(s.notices, "warning: the job may still be running (%v): gcloud dataflow jobs cancel %s --project %s --region %s\n", err, id, s.project, s.region)
	}
}

func (s service) cause(ctx context.Context, id string) error {
	messages := s.jobs.Messages.List(s.project, s.region, id).MinimumImportance("JOB_MESSAGE_ERROR")
	texts, err := retry(ctx, func(...googleapi.CallOption) (texts []string, err error) {
		err = messages.Pages(ctx, func(page *df.ListJobMessagesResponse) error {
			for _, message := range page.JobMessages {
				texts = append(texts, message.MessageText)
			}
			return nil
		})
		return texts, err
	})
	if err != nil {
		return fmt.Errorf("the job failed, and Dataflow's messages for job %s cannot be read: %w", id, err)
	}
	// Dataflow tries a bundle again, so it may have overcome all but the last such failure.
	for _, text := range slices.Backward(texts) {
		if cause := failure.Explain(text); errors.Is(cause, failure.ErrDoFn) {
			return cause
		}
	}
	return failure.Explain(texts...)
}

// retry repeats a call while the network fails, or the service asks for that.
func retry[T any](ctx context.Context, call func(...googleapi.CallOption) (T, error)) (T, error) {
	result, err := retrygo.DoWithData(func() (T, error) { return call() },
		retrygo.Context(ctx), retrygo.LastErrorOnly(true), retrygo.Attempts(attempts), retrygo.RetryIf(isTransient),
		retrygo.DelayType(retrygo.BackOffDelay), retrygo.Delay(firstPause), retrygo.MaxDelay(longestPause))
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		err = fmt.Errorf("%s (%d %s)", answer.Message, answer.Code, http.StatusText(answer.Code))
	}
	return result, err
}

func isTransient(err error) bool {
	if answer, ok := errors.AsType[*googleapi.Error](err); ok {
		return answer.Code >= http.StatusInternalServerError || answer.Code == http.StatusTooManyRequests
	}
	refusal, ok := errors.AsType[*oauth2.RetrieveError](err)
	return !ok || refusal.Response.StatusCode >= http.StatusInternalServerError
}

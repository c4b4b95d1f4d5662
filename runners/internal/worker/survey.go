package worker

import (
	"context"
	"fmt"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/kernels"
)

// SurveyNamespace is that of the counters whose names are the workers' answers.
// Metrics are the one way back to the driver that needs no shared store.
const SurveyNamespace = "gradbeam.survey"

// questionsPerSlot makes it likely that every worker process gets one.
const questionsPerSlot = 4

func init() { beam.RegisterFunction(answerSurvey) }

// Survey is a tiny job in which each worker process tells its kernel tier and where it runs.
func Survey(slots int) *beam.Pipeline {
	p, s := beam.NewPipelineWithRoot()
	s = s.Scope("worker.Survey")
	beam.ParDo0(s, answerSurvey, beam.Reshuffle(s, beam.CreateList(s, make([]int64, questionsPerSlot*slots))))
	return p
}

func answerSurvey(ctx context.Context, _ int64) {
	host, _ := os.Hostname() // hosts with no name count as one
	beam.NewCounter(SurveyNamespace, fmt.Sprint(kernels.Tier(), " ", os.Getpid(), " ", host)).Inc(ctx, 1)
}

package infer_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/testing/ptest"

	"github.com/gradbeam/gradbeam/io/csvio"
	"github.com/gradbeam/gradbeam/testing/tinymodel"
	"github.com/gradbeam/gradbeam/transforms/infer"
)

func TestScoringReportsRunInferencesMetrics(t *testing.T) {
	in, path := filepath.Join(t.TempDir(), "in.csv"), tinymodel.Write(t)
	if err := os.WriteFile(in, []byte("calls,months,plan\n1,0,pro\n0,0,pro\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	p, s := beam.NewPipelineWithRoot()
	infer.Predict(s, infer.Load(s, path), beam.CreateList(s, customers))
	infer.Predict(s, infer.Load(s, path), csvio.Read(s, in))
	results := ptest.RunAndValidate(t, p).Metrics().AllMetrics()

	sums, counts := map[string]int64{}, map[string]int64{}
	for _, c := range results.Counters() {
		sums[c.Name()] += c.Result()
	}
	for _, d := range results.Distributions() {
		sums[d.Name()] += d.Result().Sum
		counts[d.Name()] += d.Result().Count
	}
	if sums["num_inferences"] != 5 || sums["inference_request_batch_size"] != 5 || sums["inference_request_batch_byte_size"] < 5*8 || sums["model_byte_size"] < 100 {
		t.Errorf("the sums are %v", sums)
	}
	if counts["inference_batch_latency_micro_secs"] != 2 || counts["load_model_latency_milli_secs"] != 2 {
		t.Errorf("the counts are %v", counts)
	}
}

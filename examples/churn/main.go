// Command churn does its own ETL on Go structs, trains a model and predicts with
// it, all in one Beam pipeline. Its customers and their calls are made up.
//
//	go run ./examples/churn --dir /tmp/churn
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/runners"
	"github.com/gradbeam/gradbeam/transforms/infer"
	"github.com/gradbeam/gradbeam/transforms/train"
)

func main() {
	runners.Init()
	flags := flag.NewFlagSet("churn", flag.ExitOnError)
	dir := flags.String("dir", "churn-run", "the folder for the model and the result")
	var options runners.Options
	flags.StringVar(&options.Runner, "runner", "local", "local, flink or spark")
	flags.StringVar(&options.Master, "master", "", "the address of a Flink or Spark cluster")
	flags.StringVar(&options.Endpoint, "endpoint", "", "the address of a running job server")
	_ = flags.Parse(os.Args[1:]) // exits on an error
	if err := run(context.Background(), options, *dir); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, options runners.Options, dir string) error {
	dir, err := storage.Abs(dir)
	if err != nil {
		return err
	}
	runner, err := runners.Open(ctx, options)
	if err != nil {
		return err
	}
	defer func() { _ = runner.Close() }()

	p, s := beam.NewPipelineWithRoot()
	result := storage.Join(dir, "at-risk.txt")
	saveAtRisk(s, result, score(s, dir))
	if err := runner.Run(ctx, p); err != nil {
		return err
	}
	text, err := storage.ReadFile(ctx, result)
	fmt.Print(string(text))
	return err
}

// score learns from the customers whose contracts have ended, and gives a
// PCollection<KV<Customer, infer.Prediction>> for those whose contracts still run.
func score(s beam.Scope, dir string) beam.PCollection {
	accounts, calls := beam.ParDo2(s, invent, beam.Impulse(s))
	past, current := beam.ParDo2(s, summarise, beam.CoGroupByKey(s, accounts, calls))

	model := train.Fit(s, past, train.Label("Churned"), train.Set("data.ignore", "ID"), train.WorkDir(dir))
	return infer.Predict(s, model, current).Rows
}

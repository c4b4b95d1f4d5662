package main

import (
	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

func tuneCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "tune [JOB.yaml] --out DIR",
		Short: "Search for the best settings of a model and its platform",
		Long: `Train a job many times with other settings, and keep the best: its model as DIR/model.onnx,
its job file as DIR/best.yaml, every trial in DIR/trials.csv, and a report as DIR/report.html.

The job file's tune section lists values or ranges for the keys to vary. If it lists none, the
search is around the job's own settings. The same command again resumes an interrupted search,
and a larger budget continues a finished one.`,
		Example: `  gradbeam tune job.yaml --out tuned
  gradbeam tune --data sales.csv --label churned --time 10m --out tuned-churn
  gradbeam tune job.yaml --strategy platform --floor accuracy=0.88 --runner spark --out tuned-spark
  gradbeam tune job.yaml --set 'tune.train.learning_rate=log 1e-4..1e-2' --set tune.train.workers=1,2,4 --out tuned-rate`,
		Args: cobra.MaximumNArgs(1),
	}
	var params pipelines.TuneParams
	f := newJobFlags(command)
	f.addTraining(&params.Out, "the search's folder, `DIR`")
	f.text("strategy", "tune.strategy", "the `KEYS` to vary: hyper (the model and its training), platform (how the work is spread), or joint (default joint)")
	f.text("objective", "tune.objective", "the `AIM`: quality, time, core-seconds, or fastest to --floor (default quality)")
	f.text("floor", "tune.floor", "count only the trials that reach this held-out `FIGURE`, such as 0.9 or auc=0.9")
	f.count("trials", "tune.trials", "run `N` trials at most (default 20, or 500 with --time)")
	f.text("time", "tune.time", "search for this `DURATION`, such as 90s or 1h30m")
	f.text("search", "tune.search", "the `METHOD`: model or random (default model)")
	command.Flags().BoolVar(&params.Overwrite, "overwrite", false, "replace the search that DIR holds")
	command.Flags().StringVar(&params.Date, "date", "", dateHelp)
	f.addPlatform()

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if params.Job, err = f.job(args); err != nil {
			return err
		}
		params.Console = f.console()
		_, err = pipelines.Tune(command.Context(), params)
		return err
	}
	return command
}

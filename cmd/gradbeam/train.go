package main

import (
	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

func trainCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "train [JOB.yaml] --data PATH [--label COLUMN] --out DIR",
		Short: "Train a model",
		Long: `Train a model on a table or on images, and save the best one as DIR/model.onnx.

No job file is needed: column types, the task and a model are chosen from the data.
Flags override the job file. The same command again resumes an interrupted run.`,
		Example: `  gradbeam train --data sales.csv --label churned --out runs/churn
  gradbeam train --data photos/ --model resnet --epochs 20 --out runs/photos`,
		Args: cobra.MaximumNArgs(1),
	}
	var params pipelines.TrainParams
	f := newJobFlags(command)
	f.text("label", "data.label", "the `COLUMN` to predict")
	command.Flags().StringVar(&params.Out, "out", "", "the run's folder, `DIR`")
	f.text("model", "model", "the `NAME` of a preset: linear, mlp, cnn, lenet5 or resnet")
	f.text("task", "data.task", "the `TASK`: classify or regress")
	f.list("ignore", "data.ignore", "leave out these `COLUMNS`, separated by commas")
	f.text("weight", "data.weight", "the `COLUMN` of sample weights")
	f.count("epochs", "train.epochs", "go through the data `N` times")
	f.count("workers", "train.workers", "train with `N` logical workers (default 1, or a cluster's slots)")
	f.text("seed", "train.seed", "the seed, `N`, of every random choice (default 0)")
	command.Flags().BoolVar(&params.DryRun, "dry-run", false, "profile the data and print the plan, without training")
	command.Flags().BoolVar(&params.Overwrite, "overwrite", false, "replace the run that DIR holds")
	f.addPlatform()

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if params.Job, err = f.job(args); err != nil {
			return err
		}
		params.Console = f.console()
		_, err = pipelines.Train(command.Context(), params)
		return err
	}
	return command
}

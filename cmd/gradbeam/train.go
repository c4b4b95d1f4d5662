package main

import (
	"errors"
	"strconv"
	"strings"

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
  gradbeam train --data photos/ --model resnet --epochs 20 --out runs/photos
  gradbeam train --data photos/ --model resnet18.onnx --trainable head --out runs/tuned`,
		Args: cobra.MaximumNArgs(1),
	}
	var params pipelines.TrainParams
	f := newJobFlags(command)
	f.addTraining(&params.Out, "the run's folder, `DIR`")
	command.Flags().BoolVar(&params.DryRun, "dry-run", false, "print the plan and check every row, without training")
	command.Flags().BoolVar(&params.Overwrite, "overwrite", false, "replace the run that DIR holds")
	command.Flags().StringVar(&params.Publish, "publish", "", "replace the model at `PATH` with the finished one")
	params.Floors = map[string]float64{}
	command.Flags().Func("floor", "publish only if a held-out figure is no worse than this, as `METRIC=VALUE`; may be repeated", func(text string) (err error) {
		name, value, _ := strings.Cut(text, "=")
		if _, given := params.Floors[strings.TrimSpace(name)]; given {
			return errors.New("that figure has a floor already")
		}
		if params.Floors[strings.TrimSpace(name)], err = strconv.ParseFloat(strings.TrimSpace(value), 64); err != nil {
			return errors.New("it takes METRIC=VALUE, such as accuracy=0.9 or rmse=12")
		}
		return nil
	})
	mayRepeat(command, "floor")
	command.Flags().StringVar(&params.Date, "date", "", dateHelp)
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

// addTraining adds the flags that say what is learned, and where it goes.
func (f *jobFlags) addTraining(out *string, outHelp string) {
	f.text("label", "data.label", "the `COLUMN` to predict, or several with commas between")
	f.command.Flags().StringVar(out, "out", "", outHelp)
	f.text("model", "model", "the `MODEL`: a run's folder, an ONNX file or hf://ORG/NAME to fine-tune, or a preset: boost, forest, tree, kmeans, bisecting, gmm, linear, mlp, cnn, lenet5, resnet, bag, textcnn, lstm, gru, recommender, autoencoder")
	f.text("trainable", "model.trainable", "the `LAYERS` to fine-tune: all, head, or how many before the head too (default all)")
	f.text("task", "data.task", "the `TASK`: classify, regress, multilabel or cluster")
	f.list("ignore", "data.ignore", "leave out these `COLUMNS`, separated by commas")
	f.text("weight", "data.weight", "the `COLUMN` of sample weights")
	f.count("trees", "model.trees", "grow `N` trees")
	f.count("clusters", "model.clusters", "find `N` clusters (default: as many as suit the data)")
	f.count("epochs", "train.epochs", "go through the data `N` times; for a table, this asks for a network")
	f.count("workers", "train.workers", "train with `N` logical workers (default 1, or a cluster's slots)")
	f.text("precision", "train.precision", "the `PRECISION` of a network's products: float32 or bf16 (default float32)")
	f.text("engine", "train.engine", "the `NAME` of what trains a network: native or xla (default native)")
	f.text("device", "train.device", "the `DEVICE` for xla: cpu, cuda or cuda:N")
	f.text("memory-share", "train.memory_share", "the `SHARE` of a GPU's memory that each worker may take, such as 0.25")
	f.text("seed", "train.seed", "the seed, `N`, of every random choice (default 0)")
	f.text("sample", "data.sample", "try the job on `N` rows from all over the data, or on a share such as 0.01")
}

package main

import (
	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

const modelHelp = "the `MODEL`: a run's folder or an ONNX file"

func predictCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "predict --model DIR|FILE.onnx --data PATH --out DIR|FILE",
		Short: "Write a model's prediction for every row",
		Long: `Write each input row with the model's prediction and, for a classifier, its probability.

An --out that ends in .csv, .jsonl or .parquet is one file, in input order. Any other is a
folder of part files, complete once it has _SUCCESS.`,
		Example: "  gradbeam predict --model runs/churn --data new.csv --keep id --out scores.csv",
		Args:    cobra.NoArgs,
	}
	var params pipelines.PredictParams
	flags := command.Flags()
	flags.StringVar(&params.Model, "model", "", modelHelp)
	f := newJobFlags(command)
	flags.StringVar(&params.Out, "out", "", "the `PATH` of the output file or folder")
	flags.StringSliceVar(&params.Keep, "keep", nil, "write only these input `COLUMNS`, separated by commas")
	flags.StringVar(&params.Format, "format", "", "the `FORMAT` of part files: csv, jsonl or parquet (default csv)")
	flags.BoolVar(&params.Probabilities, "probabilities", false, "add every class's probability")
	threshold := flags.Float64("threshold", 0.5, "with two classes, predict the positive one from probability `P` up")
	flags.BoolVar(&params.Verbatim, "verbatim", false, "leave text that a spreadsheet would run as a formula as it is")
	f.addPlatform()

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if params.Job, err = f.job(args); err != nil {
			return err
		}
		if flags.Changed("threshold") {
			params.Threshold = threshold
		}
		params.Console = f.console()
		_, err = pipelines.Predict(command.Context(), params)
		return err
	}
	return command
}

package main

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

func evaluateCommand() *cobra.Command {
	command := &cobra.Command{
		Use:     "evaluate [JOB.yaml] --model DIR|FILE.onnx|hf://ORG/NAME --data PATH",
		Short:   "Measure a model on labelled data",
		Example: "  gradbeam evaluate --model runs/churn --data test.csv --json",
		Args:    cobra.MaximumNArgs(1),
	}
	var params pipelines.EvaluateParams
	command.Flags().StringVar(&params.Model, "model", "", modelHelp)
	f := newJobFlags(command)
	f.text("label", "data.label", "the `COLUMN` of true labels (default: the one trained on, or label)")
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	command.Flags().StringVar(&params.Date, "date", "", dateHelp)
	f.addForeign(&params.Inputs)
	f.addPlatform()

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if params.Job, err = f.job(args); err != nil {
			return err
		}
		params.Console = f.console()
		report, err := pipelines.Evaluate(command.Context(), params)
		if err != nil {
			return err
		}
		if *asJSON {
			return printJSON(command, report)
		}
		_, err = fmt.Fprintln(command.OutOrStdout(), report)
		return err
	}
	return command
}

package main

import (
	"cmp"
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
	models := command.Flags().StringArray("model", nil, modelHelp+"; repeat it to compare several")
	f := newJobFlags(command)
	f.text("label", "data.label", "the `COLUMN` of true labels (default: the one trained on, or label)")
	command.Flags().StringVar(&params.By, "by", "", "also give the figures for each value of this `COLUMN`")
	f.addThreshold(&params.Threshold)
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	command.Flags().StringVar(&params.Date, "date", "", dateHelp)
	f.addForeign(&params.Inputs)
	f.addPlatform()

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if params.Job, err = f.job(args); err != nil {
			return err
		}
		params.Console = f.console()
		if len(*models) > 1 {
			return compareModels(command, params, *models, *asJSON)
		}
		params.Model = cmp.Or(*models...)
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

func compareModels(command *cobra.Command, params pipelines.EvaluateParams, models []string, asJSON bool) error {
	comparison, err := pipelines.Compare(command.Context(), params, models)
	if err != nil {
		return err
	}
	if asJSON {
		return printJSON(command, comparison)
	}
	_, err = fmt.Fprintln(command.OutOrStdout(), comparison)
	return err
}

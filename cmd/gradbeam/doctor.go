package main

import (
	"encoding/json"
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

func doctorCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "doctor [PATH...]",
		Short: "Check this machine, a store or a cluster",
		Long: `Report the CPU, the kernels and their measured speed, the usable cores and Java, and
check that each PATH is there and that the job server at --endpoint answers.

With --runner, a small job reports the same from inside the workers.`,
		Example: `  gradbeam doctor gs://shop/sales
  gradbeam doctor --runner flink --master flink:8081 --out hdfs://nn/runs/churn`,
	}
	var params pipelines.DoctorParams
	f := newJobFlags(command)
	command.Flags().StringVar(&params.Out, "out", "", "check that a run could use the folder `DIR`")
	asJSON := command.Flags().Bool("json", false, "print one JSON object")
	f.addPlatform()

	command.RunE = func(command *cobra.Command, paths []string) (err error) {
		if params.Job, err = f.job(nil); err != nil {
			return err
		}
		params.Paths, params.Console = paths, f.console()
		diagnosis, err := pipelines.Doctor(command.Context(), params)
		if err != nil {
			return err
		}
		if *asJSON {
			err = json.NewEncoder(command.OutOrStdout()).Encode(diagnosis)
		} else {
			_, err = fmt.Fprintln(command.OutOrStdout(), diagnosis)
		}
		if err == nil && !diagnosis.Healthy {
			return errors.New("a check failed")
		}
		return err
	}
	return command
}

package main

import (
	"encoding/json"
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/gradbeam/gradbeam/pipelines"
)

const (
	modelHelp = "the `MODEL`: a run's folder, an ONNX file, hf://ORG/NAME[@REVISION] or a folder downloaded from there"
	dateHelp  = "fill `DAY` into {date} in paths: 2026-03-01, today or yesterday (default today, in UTC)"
)

func predictCommand() *cobra.Command {
	command := &cobra.Command{
		Use:   "predict [JOB.yaml] --model DIR|FILE.onnx|hf://ORG/NAME --data PATH --out DIR|FILE",
		Short: "Write a model's prediction for every row",
		Long: `Write each input row with the model's prediction and, for a classifier, its probability.

An --out that ends in .csv, .jsonl, .parquet or .npy is one file, in input order; the first two
may add .gz or .zst. Any other is a folder of part files, complete once it has _SUCCESS. Run
again into the same folder, predict scores only the files that are new or changed.`,
		Example: `  gradbeam predict --model runs/churn --data new.csv --keep id --out scores.csv
  gradbeam predict --model runs/churn --data 'sales/day={date}' --date yesterday --out scores/
  gradbeam predict --model resnet18.onnx --preprocess imagenet --labels labels.txt --top 5 --data photos/ --out top.csv
  gradbeam predict --model hf://sentence-transformers/all-MiniLM-L6-v2 --text body --data mail.jsonl --out vectors.parquet`,
		Args: cobra.MaximumNArgs(1),
	}
	var params pipelines.PredictParams
	flags := command.Flags()
	flags.StringVar(&params.Model, "model", "", modelHelp)
	f := newJobFlags(command)
	flags.StringVar(&params.Out, "out", "", "the `PATH` of the output file or folder")
	flags.StringSliceVar(&params.Keep, "keep", nil, "write only these input `COLUMNS`, separated by commas")
	flags.StringVar(&params.Format, "format", "", "the `FORMAT` of part files: csv, jsonl, parquet or npy (default csv, or the folder's own)")
	flags.StringSliceVar(&params.PartitionBy, "partition-by", nil, "write the parts into key=value folders of these `COLUMNS`")
	flags.BoolVar(&params.ModelID, "model-id", false, "add the column model_id, which names the model that scored each row")
	f.addAnswer(&params.Probabilities, &params.Top, &params.Threshold)
	flags.IntVar(&params.Explain, "explain", 0, "add the `K` columns that moved each row's answer most, and their effects")
	flags.BoolVar(&params.Verbatim, "verbatim", false, "leave text that a spreadsheet would run as a formula as it is")
	asJSON := flags.Bool("json", false, "print the counts and the drift as one JSON object")

	flags.StringVar(&params.Date, "date", "", dateHelp)
	flags.BoolVar(&params.Rescore, "rescore", false, "also score the files whose scores the folder already holds")
	flags.BoolVar(&params.Prune, "prune", false, "drop the scores of files that have gone from the data's folder")
	flags.StringVar(&params.Copies, "copies", "", "the `MEANING` of a copy of scored files: same keeps their scores, add scores it too")
	flags.StringVar(&params.Table, "table", "", "print the statement that makes the folder the Hive table `NAME`")

	f.addForeign(&params.Inputs)
	f.count("chunk", "predict.text.chunk", "write a row for each overlapping window of `N` tokens of a long text")
	f.addPlatform()

	command.RunE = func(command *cobra.Command, args []string) (err error) {
		if params.Job, err = f.job(args); err != nil {
			return err
		}
		if params.Console = f.console(); *asJSON {
			params.Console.Results = params.Console.Progress
		}
		result, err := pipelines.Predict(command.Context(), params)
		if err != nil || !*asJSON {
			return err
		}
		return printJSON(command, result)
	}
	return command
}

// addAnswer adds the flags that choose the model's columns.
func (f *jobFlags) addAnswer(probabilities *bool, top *int, threshold **float64) {
	flags := f.command.Flags()
	flags.BoolVar(probabilities, "probabilities", false, "add every class's probability")
	flags.IntVar(top, "top", 0, "add the `K` likeliest classes and their probabilities")
	f.addThreshold(threshold)
	f.list("output", "predict.output", "give these `TENSORS` of the model instead; embedding is the layer before its head")
}

func (f *jobFlags) addThreshold(threshold **float64) {
	f.command.Flags().Func("threshold", "with two classes, predict the positive one from probability `P` up (default 0.5)", func(text string) error {
		p, err := strconv.ParseFloat(text, 64)
		if *threshold = &p; err != nil {
			return errors.New("it takes a probability, such as 0.8")
		}
		return nil
	})
}

// addForeign adds the flags that say how another program's model is fed and run.
func (f *jobFlags) addForeign(inputs *[]string) {
	f.command.Flags().StringSliceVar(inputs, "inputs", nil, "the `COLUMNS` that fill a foreign model's one input, in its order")
	f.text("preprocess", "predict.preprocess", "the `RECIPE` for a foreign model's images: imagenet, timm, vit, inception, unit or raw")
	f.text("labels", "predict.labels", "the `FILE` that names a foreign model's classes, one a line or as JSON")
	f.text("tokenizer", "predict.text.tokenizer", "a foreign text model's tokenizer.json `FILE` (default: the one beside it)")
	f.text("text", "predict.text.column", "the `COLUMN` that a foreign text model reads, or a pair such as query,passage")
	f.text("prompt", "predict.text.prompt", "put this `TEXT` before each one, or the model's prompt of this name, or none")
	f.text("pooling", "predict.pooling", "the `WAY` to pool an encoder's tokens, such as cls or mean (default: as its files say)")
	f.list("candidates", "predict.candidates", "have an entailment model choose among these `CLASSES`, separated by commas")
	f.text("precision", "predict.precision", "the `PRECISION` of a network's products: float32, bf16 or int8 (default float32)")
	f.text("engine", "predict.engine", "the `NAME` of what runs the model: native, xla or onnxruntime (default native)")
	f.text("device", "predict.device", "the `DEVICE` for xla or onnxruntime: cpu, cuda or cuda:N")
	f.text("memory-share", "predict.memory_share", "the `SHARE` of a GPU's memory that each worker may take, such as 0.25")
}

func printJSON(command *cobra.Command, value any) error {
	encoder := json.NewEncoder(command.OutOrStdout())
	encoder.SetEscapeHTML(false)
	return encoder.Encode(value)
}

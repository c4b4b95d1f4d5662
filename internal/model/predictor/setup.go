package predictor

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/model/backends"
	"github.com/gradbeam/gradbeam/internal/model/hub"
)

// A Setup says how a model file is put to work.
type Setup = job.Predict

// Embedding stands, in predict.output, for the layer before the model's head.
const Embedding = "embedding"

// What a classifier's output may hold.
const (
	logitScores       = "logits"
	probabilityScores = "probabilities"
)

// CheckSetup reports a setting that is wrong whatever the model.
func CheckSetup(s Setup) error {
	switch {
	case s.Scores != "" && s.Scores != logitScores && s.Scores != probabilityScores:
		return fmt.Errorf("predict.scores is %q; it must be %s or %s", s.Scores, logitScores, probabilityScores)
	case s.Text.Length < 0 || s.Text.Length > hub.MaxTokens || s.Text.Length > 0 && s.Text.Length < hub.MinTokens:
		return fmt.Errorf("predict.text.length is %d; it must be from %d to %d", s.Text.Length, hub.MinTokens, hub.MaxTokens)
	case s.Text.Chunk != 0 && s.Text.Chunk < minWindow:
		return fmt.Errorf("`predict.text.chunk` is %d; a window must have at least %d tokens", s.Text.Chunk, minWindow)
	case s.Text.Entities != "" && s.Text.Entities != byTokens && s.Text.Entities != byWords:
		return fmt.Errorf("predict.text.entities is %q; it must be %s or %s", s.Text.Entities, byTokens, byWords)
	case len(s.Candidates) == 1 || slices.Contains(s.Candidates, "") || !slices.Equal(s.Candidates, Distinct(s.Candidates)):
		return errors.New("`predict.candidates` must be two or more different classes, separated by commas")
	case len(s.Candidates) > 0 && len(s.Output) > 0:
		return errors.New("`predict.candidates` and `predict.output` do not go together")
	case s.Text.Hypothesis != "" && (len(s.Candidates) == 0 || !strings.Contains(s.Text.Hypothesis, "{}")):
		return errors.New("predict.text.hypothesis needs `predict.candidates`, and {} where each of them goes")
	case s.Image.Crop < 0:
		return fmt.Errorf("predict.image.crop is %d; it cannot be negative", s.Image.Crop)
	case s.WantsImages() && s.WantsText():
		return errors.New("the settings for images and those for text do not go together")
	case slices.Contains(s.Output, ""):
		return errors.New("predict.output has an empty name")
	}
	_, err := backends.Named(s)
	return err
}

// Spellings say how the data being scored writes its cells.
type Spellings = job.Spellings

func (p *Predictor) respell(s Spellings) (err error) {
	switch {
	case s.IsZero():
	case p.Spec != nil:
		p.Spec, err = p.Spec.WithSpellings(s)
	case s.DateOrder != "":
		err = errors.New("gradbeam did not train it, so it is given no dates (leave data.date_order out)")
	case s.Decimal != "" && s.Decimal != "." && s.Decimal != ",":
		err = errors.New(`data.decimal must be "." or ","`)
	default:
		p.foreign.spellings = s
	}
	return err
}

package job

import (
	"github.com/gradbeam/gradbeam/io/storage"
)

// Predict says how a model file is put to work; the zero value runs it as it is. Training ignores it.
type Predict struct {
	// Output names the tensors to write in place of the model's own answer.
	Output []string `json:"output,omitempty"`

	// These are for foreign models, which bring no preprocessing.
	Labels     string       `json:"labels,omitempty"` // a file that names the classes
	Scores     string       `json:"scores,omitempty"` // what the classes' output holds; "" finds out
	Preprocess string       `json:"preprocess,omitempty"`
	Image      PredictImage `json:"image,omitzero"`
	Text       PredictText  `json:"text,omitzero"`
	// Candidates are the classes among which an entailment model chooses.
	Candidates []string `json:"candidates,omitempty"`

	// These overrule what an encoder's files say about its embedding.
	Pooling   string `json:"pooling,omitempty"`
	Dense     *bool  `json:"dense,omitempty"`
	Normalize *bool  `json:"normalize,omitempty"`

	Precision   string  `json:"precision,omitempty"`
	Engine      string  `json:"engine,omitempty"`
	Device      string  `json:"device,omitempty"`
	MemoryShare float64 `json:"memory_share,omitempty"`
}

// PredictImage changes, or stands in for, the recipe that Preprocess names.
type PredictImage struct {
	Resize *int      `json:"resize,omitempty"` // the shorter side before the crop; 0 stretches
	Crop   int       `json:"crop,omitempty"`
	Filter string    `json:"filter,omitempty"`
	Mean   []float32 `json:"mean,omitempty"`
	Std    []float32 `json:"std,omitempty"`
}

// PredictText says how raw text becomes token ids.
type PredictText struct {
	Tokenizer string `json:"tokenizer,omitempty"` // "" looks beside the model
	Column    string `json:"column,omitempty"`    // or two, with a comma between
	Length    int    `json:"length,omitempty"`    // the most tokens a row
	Prompt    string `json:"prompt,omitempty"`    // the name of one of the model's, or a text
	Chunk     int    `json:"chunk,omitempty"`     // the tokens in each window of a long text
	// Entities says what a token classifier labels: tokens, or whole words.
	Entities string `json:"entities,omitempty"`
	// Hypothesis is what each of the candidates is put into, in place of {}.
	Hypothesis string `json:"hypothesis,omitempty"`
}

// Abs returns p with paths that mean the same to every worker.
func (p Predict) Abs() (_ Predict, err error) {
	for _, path := range []*string{&p.Labels, &p.Text.Tokenizer} {
		if *path != "" {
			if *path, err = storage.Abs(*path); err != nil {
				return p, err
			}
		}
	}
	return p, nil
}

// WantsText reports whether any setting for text is given.
func (p Predict) WantsText() bool { return p.Text != PredictText{} || len(p.Candidates) > 0 }

// AdjustsPooling reports whether any setting for an encoder's embedding is given.
func (p Predict) AdjustsPooling() bool {
	return p.Pooling != "" || p.Dense != nil || p.Normalize != nil
}

// WantsImages reports whether any setting for images is given.
func (p Predict) WantsImages() bool {
	m := p.Image
	return p.Preprocess != "" || m.Resize != nil || m.Crop != 0 || m.Filter != "" || len(m.Mean)+len(m.Std) > 0
}

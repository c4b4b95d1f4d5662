package hub

import (
	"cmp"
	"slices"
)

// Bounds on a length that a file states. transformers writes 1e30 for none.
const (
	MinTokens = 3 // one, between [CLS] and [SEP]
	MaxTokens = 1 << 15
)

// sentenceConfigs are the names that sentence-transformers has given one file.
var sentenceConfigs = []string{
	"sentence_bert_config.json", "sentence_roberta_config.json", "sentence_distilbert_config.json",
	"sentence_camembert_config.json", "sentence_xlm-roberta_config.json",
}

type sentenceConfig struct {
	Length    float64 `json:"max_seq_length"`
	Lowercase bool    `json:"do_lower_case"`
}

func (f Folder) sentenceConfig() (c sentenceConfig, err error) {
	for _, file := range sentenceConfigs {
		if found, err := f.decode(file, &c); found || err != nil {
			return c, err
		}
	}
	return c, nil
}

// countFromPadding are the architectures whose first position is the one after the padding's id.
var countFromPadding = []string{"roberta", "xlm-roberta", "camembert", "mpnet"}

// Length gives how many tokens the model is meant to read, and how many it has
// positions for. Each is 0 if no file says. The truncation in tokenizer.json is
// only what its last user left there.
func (f Folder) Length() (usual, most int, err error) {
	var tokenizer struct {
		Length float64 `json:"model_max_length"`
		Former float64 `json:"max_len"`
	}
	layers := struct {
		ModelType string  `json:"model_type"`
		Positions float64 `json:"max_position_embeddings"`
		Padding   float64 `json:"pad_token_id"`
	}{Padding: 1}
	sentence, sentenceErr := f.sentenceConfig()
	_, tokenizerErr := f.decode(tokenizerConfig, &tokenizer)
	_, layersErr := f.decode(configFile, &layers)
	if slices.Contains(countFromPadding, layers.ModelType) {
		layers.Positions -= layers.Padding + 1
	}
	most = stated(layers.Positions)
	usual = cmp.Or(stated(sentence.Length), stated(tokenizer.Length), stated(tokenizer.Former), most)
	return min(usual, cmp.Or(most, usual)), most, cmp.Or(sentenceErr, tokenizerErr, layersErr)
}

func stated(length float64) int {
	if length < MinTokens || length > MaxTokens {
		return 0
	}
	return int(length)
}

package hub

import (
	"fmt"
	"io/fs"
	"strings"
	"testing"

	"github.com/gradbeam/gradbeam/internal/data/tokenizer"
)

type files map[string]string

func (f files) folder() Folder {
	return Folder{Read: func(name string) ([]byte, error) {
		if content, ok := f[name]; ok {
			return []byte(content), nil
		}
		return nil, fs.ErrNotExist
	}}
}

func TestTheLengthIsTheOneThatTheModelIsMeantFor(t *testing.T) {
	const roberta = `{"model_type": "roberta", "max_position_embeddings": 514}`
	for want, f := range map[int]files{
		256: {sentenceConfigs[0]: `{"max_seq_length": 256}`, tokenizerConfig: `{"model_max_length": 512}`},
		300: {sentenceConfigs[0]: `{"max_seq_length": null}`, tokenizerConfig: `{"max_len": 300}`},
		512: {configFile: roberta, tokenizerConfig: `{"model_max_length": 1e30}`},
		128: {configFile: `{"max_position_embeddings": 128}`, tokenizerConfig: `{"model_max_length": 512}`},
		0:   {},
	} {
		if got, _, err := f.folder().Length(); got != want || err != nil {
			t.Errorf("got %d (%v), want %d", got, err, want)
		}
	}
}

func TestTheClassNamesTheHead(t *testing.T) {
	for class, want := range map[string]Kind{
		"BertForMaskedLM": Encoder, "RoFormerModel": Encoder, "RoFormerForSequenceClassification": Classifier,
		"PoolFormerForImageClassification": Classifier, "RoFormerForQuestionAnswering": OtherHead,
	} {
		if got := (config{ModelType: "any", Architectures: []string{class}}).kind(); got != want {
			t.Errorf("%s is of kind %d, want %d", class, got, want)
		}
	}
}

func TestRecipesOfOlderProcessors(t *testing.T) {
	for content, want := range map[string]string{
		`{"size": 224}`: "stretched to 224×224, bilinear; mean [0.5",
		`{"feature_extractor_type": "ConvNextFeatureExtractor", "size": 224, "resample": 3}`: "shorter side of 256 and cropped to 224×224, bicubic",
		`{"feature_extractor_type": "ConvNextFeatureExtractor", "size": 384}`:                "stretched to 384×384",
		`{"size": 256, "do_center_crop": true, "crop_size": 224}`:                            "stretched to 256×256 and cropped to 224×224",
		`{"size": 32, "do_rescale": false, "image_mean": 127.5, "image_std": 255}`:           "mean [0.5 0.5 0.5], deviation [1 1 1]",
		`{"size": {"shortest_edge": 800, "longest_edge": 1333}}`:                             "does not bring images to one size",
	} {
		recipe, err := files{processorFile: content}.folder().Recipe()
		if got := fmt.Sprint(recipe.Describe(), err); !strings.Contains(got, want) {
			t.Errorf("%s gives %s, want %s", content, got, want)
		}
	}
}

func TestModulesThatWouldBeLeftOutAreRefused(t *testing.T) {
	const pooling = `{"path": "1", "type": "sentence_transformers.models.Pooling"}`
	for module, want := range map[string]string{
		`{"type": "custom_st.Transformer"}`:                              "code of the model's own",
		`{"type": "sentence_transformers.models.LSTM"}`:                  "does not build it",
		`{"path": "2", "type": "sentence_transformers.models.Dense"}`:    "no pickled weights",
		`{"path": "../2", "type": "sentence_transformers.models.Dense"}`: "outside the model's folder",
	} {
		f := files{"modules.json": "[" + pooling + "," + module + "]", "1/config.json": `{"pooling_mode_cls_token": true}`, "2/config.json": "{}"}
		if _, err := f.folder().Card(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", module, err, want)
		}
	}
}

func TestCaseFollowsTheSettingsBesideTheTokenizer(t *testing.T) {
	for _, c := range []struct{ tokenizer, sentence, want string }{
		{`{}`, `{}`, "[1 4 2]"},
		{`{"do_lower_case": false}`, `{}`, "[1 3 2]"},
		{`{"do_lower_case": false}`, `{"do_lower_case": true}`, "[1 4 2]"},
	} {
		f := files{wordsFile: "[UNK]\r\n[CLS]\r\n[SEP]\r\nCat\r\ncat\r\n", tokenizerConfig: c.tokenizer, sentenceConfigs[0]: c.sentence}
		data, err := f.folder().Tokenizer()
		if err != nil {
			t.Fatal(err)
		}
		if parsed, err := tokenizer.Parse(data); err != nil || fmt.Sprint(parsed.Append(nil, "Cat", 9)) != c.want {
			t.Errorf("%+v: %v\n%s", c, err, data)
		}
	}
}

func FuzzFolder(f *testing.F) {
	f.Add(`{"model_type": "bert", "architectures": ["BertForTokenClassification"], "id2label": {"0": "O"}, "size": 8}`, "[CLS]\n[SEP]\n[UNK]")
	f.Add(`{"pretrained_cfg": {"input_size": [3, 8, 8]}, "added_tokens_decoder": {"1": {"content": "a"}}}`, "#version\na b")
	f.Fuzz(func(_ *testing.T, settings, lines string) {
		folder := files{configFile: settings, processorFile: settings, tokenizerConfig: settings, wordsFile: lines}.folder()
		_, _ = folder.Card()
		_, _, _ = folder.Length()
		_, _ = folder.Tokenizer()
		if recipe, err := folder.Recipe(); err == nil && recipe.Check() == nil {
			recipe.Describe()
		}
	})
}

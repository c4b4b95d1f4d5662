package hub

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strings"

	"github.com/gradbeam/gradbeam/nn"
)

// Modules are what sentence-transformers does around an encoder.
type Modules struct {
	// Pooling has no modes if the files name none.
	Pooling nn.Pooling
	// Prompts go before a text. DefaultPrompt names the one to use unasked.
	Prompts       map[string]string
	DefaultPrompt string
	// SkipsPrompt leaves the prompt's tokens out of the pooling.
	SkipsPrompt bool

	activation string
}

// A module is an entry of modules.json.
type module struct{ Path, Type string }

func (f Folder) modules() (m Modules, err error) {
	var list []module
	if _, err := f.decode("modules.json", &list); err != nil {
		return m, err
	}
	for _, entry := range list {
		if err := m.add(f, entry); err != nil {
			return m, fmt.Errorf("its module %s: %w", entry.Type, err)
		}
	}
	var general struct {
		Prompts       map[string]string `json:"prompts"`
		DefaultPrompt string            `json:"default_prompt_name"`
		Activation    string            `json:"activation_fn"`
		Width         int               `json:"truncate_dim"`
	}
	_, err = f.decode("config_sentence_transformers.json", &general)
	m.Prompts, m.DefaultPrompt, m.activation = general.Prompts, general.DefaultPrompt, general.Activation
	if general.Width > 0 {
		m.Pooling.Then = append(m.Pooling.Then, nn.Projection{Keep: general.Width})
	}
	return m, err
}

func (m *Modules) add(f Folder, entry module) (err error) {
	if !strings.HasPrefix(entry.Type, "sentence_transformers.") {
		return errors.New("it is code of the model's own, which gradbeam does not run")
	}
	var step nn.Projection
	switch className(entry.Type) {
	case "Transformer", "Dropout":
		return nil
	case "Pooling":
		return m.readPooling(f, entry)
	case "Normalize":
		step.UnitLength = true
	case "Dense":
		step, err = f.dense(entry)
	case "LayerNorm":
		var tensors map[string]nn.Tensor
		tensors, err = f.moduleTensors(entry, "norm.weight")
		step.Scale, step.Shift = tensors["norm.weight"], tensors["norm.bias"]
	default:
		err = errors.New("gradbeam does not build it")
	}
	if err == nil && m.Pooling.Modes == nil {
		err = errors.New("gradbeam builds it only after pooling")
	}
	m.Pooling.Then = append(m.Pooling.Then, step)
	return err
}

func (f Folder) moduleConfig(entry module, value any) error {
	file := path.Join(entry.Path, configFile)
	if !isInside(file) {
		return fmt.Errorf("its path %q is outside the model's folder", entry.Path)
	}
	found, err := f.decode(file, value)
	if err == nil && !found {
		return fmt.Errorf("there is no %s", file)
	}
	return err
}

func (f Folder) moduleTensors(entry module, needed string) (map[string]nn.Tensor, error) {
	tensors, err := f.tensors(path.Join(entry.Path, WeightsFile))
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s has no %s, and gradbeam reads no pickled weights", entry.Path, WeightsFile)
	case err == nil && tensors[needed].Floats == nil:
		return nil, fmt.Errorf("its weights have no tensor %s", needed)
	}
	return tensors, err
}

// formerModes are the keys of earlier versions, in the order in which their results are joined.
var formerModes = [][2]string{
	{"cls_token", "cls"}, {"max_tokens", "max"}, {"mean_tokens", "mean"}, {"mean_sqrt_len_tokens", "mean_sqrt_len_tokens"},
	{"weightedmean_tokens", "weightedmean"}, {"lasttoken", "lasttoken"},
}

func (m *Modules) readPooling(f Folder, entry module) error {
	var keys map[string]any
	if err := f.moduleConfig(entry, &keys); err != nil {
		return err
	}
	var modes []string
	switch named := keys["pooling_mode"].(type) {
	case string:
		modes = []string{named}
	case []any:
		for _, mode := range named {
			modes = append(modes, fmt.Sprint(mode))
		}
	default:
		for _, former := range formerModes {
			if keys["pooling_mode_"+former[0]] == true {
				modes = append(modes, former[1])
			}
		}
	}
	if modes == nil {
		return errors.New("its config.json names no pooling")
	}
	m.Pooling.Modes, m.SkipsPrompt = modes, keys["include_prompt"] == false
	return nil
}

var activations = map[string]*nn.Activation{
	"Identity": nil, "Tanh": new(nn.Tanh), "ReLU": new(nn.ReLU), "GELU": new(nn.GELU), "Sigmoid": new(nn.Sigmoid), "SiLU": new(nn.SiLU),
}

func (f Folder) dense(entry module) (nn.Projection, error) {
	settings := struct {
		Activation string `json:"activation_function"`
		Residual   bool   `json:"use_residual"`
	}{Activation: "Tanh"}
	if err := f.moduleConfig(entry, &settings); err != nil {
		return nn.Projection{}, err
	}
	activation, known := activations[className(settings.Activation)]
	if !known || settings.Residual {
		return nn.Projection{}, fmt.Errorf("gradbeam does not build it with a residual, or with %s", settings.Activation)
	}
	tensors, err := f.moduleTensors(entry, "linear.weight")
	return nn.Projection{Weight: tensors["linear.weight"], Bias: tensors["linear.bias"], Activation: activation}, err
}

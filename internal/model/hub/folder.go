package hub

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/memory"
	"github.com/gradbeam/gradbeam/internal/base/text"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
)

const configFile = "config.json"

// A Folder holds a model's files.
type Folder struct {
	Path string // for messages
	// Read gives fs.ErrNotExist for a file that is not there.
	Read func(name string) ([]byte, error)
}

// IsCheckpoint reports whether a file is one from which [Folder.Build] makes a model.
func IsCheckpoint(file string) bool {
	return storage.Base(file) == WeightsFile || storage.Base(file) == IndexFile
}

// Locate finds the weights in a downloaded folder.
func Locate(ctx context.Context, dir string) (file storage.File, err error) {
	for _, kind := range weightsFiles {
		if file, err = storage.Stat(ctx, storage.Join(dir, kind.main)); !errors.Is(err, fs.ErrNotExist) {
			return file, err
		}
	}
	if _, notHub := storage.Stat(ctx, storage.Join(dir, configFile)); notHub == nil {
		if pickled, _ := storage.HasChild(ctx, dir, pickles.MatchString); pickled {
			return file, fmt.Errorf("model %s: %w", dir, errPickled)
		}
	}
	return file, err
}

// decode reads a JSON file into value. A file that is not there leaves it as it is.
func (f Folder) decode(name string, value any) (found bool, err error) {
	data, err := f.text(name)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	if err == nil {
		err = json.Unmarshal(data, value)
	}
	if err != nil {
		return false, fmt.Errorf("%s: %w", name, err)
	}
	return true, nil
}

func (f Folder) text(name string) ([]byte, error) {
	data, err := f.Read(name)
	if err != nil {
		return nil, err
	}
	return text.Decode(data)
}

// checkpoint gives one without tensors, if its config.json is of a model that can be built.
func (f Folder) checkpoint() (c nn.Checkpoint, err error) {
	if c.Config, err = f.text(configFile); errors.Is(err, fs.ErrNotExist) {
		return c, fmt.Errorf("there is no %s beside its weights", configFile)
	}
	var keys struct {
		Code map[string]any `json:"auto_map"`
	}
	if _, err := f.decode(configFile, &keys); err != nil {
		return c, err
	}
	if len(keys.Code) > 0 {
		return c, errors.New("it comes with code of its own, which gradbeam does not run; if you trust that code, " + f.export("--trust-remote-code "))
	}
	return c, f.withRemedy(c.Check())
}

func (f Folder) withRemedy(err error) error {
	if errors.Is(err, nn.ErrArchitecture) {
		return fmt.Errorf("%w; %s", err, f.export(""))
	}
	return err
}

// export says how to make an ONNX file of the model.
func (f Folder) export(flags string) string {
	source, _ := Origin(f.Path)
	if source == "" {
		source = f.Path
	}
	out := path.Base(source) + "-onnx"
	return fmt.Sprintf("export it to ONNX, and give %s as the model:\n  pip install 'optimum-onnx[onnxruntime]' timm && optimum-cli export onnx %s--model %s %[1]s",
		shellWord(out), flags, shellWord(source))
}

var plainWord = regexp.MustCompile(`^[\w./@-]+$`)

func shellWord(s string) string {
	if plainWord.MatchString(s) {
		return s
	}
	return "'" + strings.ReplaceAll(s, "'", `'\''`) + "'"
}

// Build makes the network of a checkpoint, whose main file is given. An image
// model is built for images of one height and width.
func (f Folder) Build(card Card, file string, data []byte, height, width int) (*nn.Model, error) {
	c, err := f.checkpoint()
	if err != nil {
		return nil, err
	}
	if storage.Base(file) == IndexFile {
		c.Tensors, err = f.shards()
	} else {
		c.Tensors, err = readTensors(data)
	}
	if err != nil {
		return nil, err
	}
	c.Classifies, c.EachToken = card.Kind == Classifier || card.Kind == Tagger, card.Kind == Tagger
	c.Height, c.Width = height, width
	m, err := c.Model()
	return m, f.withRemedy(err)
}

func readTensors(data []byte) (map[string]nn.Tensor, error) {
	const copies = 2 // the tensors, and the model's flat vector
	if err := memory.Check("the model", copies*int64(len(data))); err != nil {
		return nil, err
	}
	tensors, _, err := safetensors.Unmarshal(data)
	return tensors, err
}

func (f Folder) shards() (map[string]nn.Tensor, error) {
	var index struct {
		Files map[string]string `json:"weight_map"`
	}
	if _, err := f.decode(IndexFile, &index); err != nil {
		return nil, err
	}
	all := map[string]nn.Tensor{}
	for _, file := range slices.Compact(slices.Sorted(maps.Values(index.Files))) {
		tensors, err := f.tensors(file)
		if err != nil {
			return nil, err
		}
		maps.Copy(all, tensors)
	}
	return all, nil
}

func (f Folder) tensors(file string) (map[string]nn.Tensor, error) {
	if !isInside(file) {
		return nil, fmt.Errorf("it names the file %q, which is outside its folder", file)
	}
	data, err := f.Read(file)
	if err != nil {
		return nil, err
	}
	tensors, err := readTensors(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file, err)
	}
	return tensors, nil
}

func isInside(file string) bool { return fs.ValidPath(file) && !strings.Contains(file, `\`) }

package hub

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/gradbeam/gradbeam/io/storage"
)

// The files that hold a model's weights, in the order in which they are looked for.
const (
	WeightsFile = "model.safetensors"
	IndexFile   = "model.safetensors.index.json"
	onnxFile    = "model.onnx"
	// InnerONNX is where a repository usually has its export.
	InnerONNX = "onnx/" + onnxFile
)

var (
	// settingsFiles are all that a [Folder] may look at.
	settingsFiles = regexp.MustCompile(`^((config|modules|tokenizer|tokenizer_config|special_tokens_map|added_tokens|preprocessor_config|` +
		`config_sentence_transformers|sentence_[a-z-]+_config|vocab)\.json|(vocab|merges)\.txt|\d+_\w+/(config\.json|model\.safetensors))$`)
	weightsFiles = []struct {
		main string
		all  *regexp.Regexp
	}{
		{WeightsFile, regexp.MustCompile(`^model\.safetensors$`)},
		{IndexFile, regexp.MustCompile(`^model(-\d+-of-\d+\.safetensors|\.safetensors\.index\.json)$`)},
		{onnxFile, regexp.MustCompile(`^model\.onnx([._]data(_\d+)?)?$`)},
		{InnerONNX, regexp.MustCompile(`^onnx/model\.onnx([._]data(_\d+)?)?$`)},
	}
	pickles = regexp.MustCompile(`\.(bin|pt|pth|ckpt|pkl)$`)

	errPickled = errors.New("its weights are pickled, and reading a pickle runs code " +
		"(choose a revision that has model.safetensors, or save one with save_pretrained)")
	errOffline = errors.New("HF_HUB_OFFLINE is set")
)

// A Watcher is told how a fetch goes. Its functions may be nil.
type Watcher struct {
	Progress func(file string, done, size int64)
	// Unreachable is told why the cache had to serve without a look at the hub.
	Unreachable func(error)
}

// Fetch brings the model that path names on the hub into the cache, and gives its
// folder there, which is named by the commit. It gives any other path back.
func Fetch(ctx context.Context, path string, w Watcher) (dir string, err error) {
	if !IsName(path) {
		return path, nil
	}
	f := fetch{client: newClient(), watcher: w}
	if f.name, err = parseName(path); err == nil {
		f.cache, err = cacheDir()
	}
	if err == nil {
		err = f.run(ctx)
	}
	if err != nil {
		return "", fmt.Errorf("model %s: %w", path, err)
	}
	return f.path("snapshots", f.commit), nil
}

type fetch struct {
	repository
	client  client
	watcher Watcher

	commit string
	files  listing
	cutOff error // why the hub is not asked
}

func (f *fetch) run(ctx context.Context) error {
	if err := f.findCommit(ctx); err != nil {
		return err
	}
	if err := f.findFiles(ctx); err != nil {
		return err
	}
	if err := f.bring(ctx, settingsFiles); err != nil {
		return err
	}
	weights, err := f.chooseWeights()
	if err == nil {
		err = f.bring(ctx, weights)
	}
	if err != nil || f.commit == f.knownCommit() {
		return err
	}
	return storage.WriteFile(ctx, f.path("refs", f.revision), []byte(f.commit))
}

func (f *fetch) findCommit(ctx context.Context) error {
	f.commit = f.knownCommit()
	switch {
	case offline():
		f.cutOff = errOffline
	case f.commit != f.revision:
		commit, err := f.client.commitOf(ctx, f.name)
		if err == nil || f.commit == "" || isFinal(err) || ctx.Err() != nil {
			f.commit = commit
			return err
		}
		if f.cutOff = err; f.watcher.Unreachable != nil {
			f.watcher.Unreachable(err)
		}
	}
	if f.commit == "" {
		return f.notCached("it")
	}
	return nil
}

func (f *fetch) notCached(what string) error {
	return fmt.Errorf("%s is not in the cache %s, and %w", what, f.cache, f.cutOff)
}

func (f *fetch) findFiles(ctx context.Context) (err error) {
	switch f.files = f.knownListing(f.commit); {
	case f.files != nil:
		return nil
	case f.cutOff != nil:
		f.files = filesIn(f.path("snapshots", f.commit))
		return nil
	}
	if f.files, err = f.client.list(ctx, f.name, f.commit); err != nil {
		return err
	}
	return f.storeListing(ctx, f.commit, f.files)
}

// chooseWeights refuses a model before its weights are downloaded.
func (f *fetch) chooseWeights() (*regexp.Regexp, error) {
	for _, kind := range weightsFiles {
		if _, listed := f.files[kind.main]; !listed {
			continue
		}
		if !IsCheckpoint(kind.main) {
			return kind.all, nil
		}
		snapshot := f.path("snapshots", f.commit)
		read := func(file string) ([]byte, error) { return os.ReadFile(filepath.Join(snapshot, file)) }
		_, err := Folder{Path: snapshot, Read: read}.checkpoint()
		return kind.all, err
	}
	switch {
	case slices.ContainsFunc(slices.Collect(maps.Keys(f.files)), pickles.MatchString):
		return nil, errPickled
	case f.cutOff != nil:
		return nil, f.notCached(WeightsFile)
	}
	return nil, fmt.Errorf("it has neither %s nor %s", WeightsFile, InnerONNX)
}

// bring downloads the wanted files that the cache lacks.
func (f *fetch) bring(ctx context.Context, wanted *regexp.Regexp) error {
	for _, file := range slices.Sorted(maps.Keys(f.files)) {
		e := f.files[file]
		if !wanted.MatchString(file) || f.holds(f.commit, file, e) || f.spares(file) {
			continue
		}
		if f.cutOff != nil {
			return f.notCached(file)
		}
		d := download{repository: f.repository, entry: e, client: f.client, commit: f.commit, file: file, progress: func(int64) {}}
		if tell := f.watcher.Progress; tell != nil {
			d.progress = func(done int64) { tell(file, done, e.Size) }
		}
		if err := d.run(ctx); err != nil {
			return fmt.Errorf("downloading %s: %w", file, err)
		}
	}
	return nil
}

// spares reports whether tokenizer.json makes a file needless.
func (f *fetch) spares(file string) bool {
	_, listed := f.files[tokenizerFile]
	return listed && slices.Contains([]string{wordsFile, piecesFile, mergesFile, addedFile, specialsFile}, file)
}

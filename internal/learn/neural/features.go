package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"

	"github.com/gradbeam/gradbeam/internal/data/features"
	"github.com/gradbeam/gradbeam/internal/data/pixels"
	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
	"github.com/gradbeam/gradbeam/internal/model/predictor"
	"github.com/gradbeam/gradbeam/io/storage"
)

// Features implements [learn.Learner]. A model to fine-tune decides how it is fed.
func (Learner) Features(ctx context.Context, j job.Job) (options features.Options, like *features.Spec, err error) {
	options.Data = j.Data
	base, err := loadBase(ctx, j)
	if err != nil {
		return options, nil, err
	}
	options.MostTokens = architecture.Design(j.Model).MostWords()
	options.Sequences = architecture.Design(j.Model).ReadsSequences()
	var wanted architecture.Wanted
	if isForeign(base) {
		wanted = architecture.Wants(base.Network)
	} else if base != nil {
		like = base.Spec
	}
	switch image := j.Data.Image; {
	case wanted.Image == nil && (image.Preprocess != "" || len(image.Mean)+len(image.Std) > 0):
		err = errors.New("data.image.preprocess, mean and std are for fine-tuning another program's image model")
	case !wanted.Text && j.Data.Text.Tokenizer != "":
		err = errors.New("data.text.tokenizer is for fine-tuning another program's text model")
	case wanted.Image != nil:
		options.ImageRecipe, err = recipeFor(image, wanted.Image, base.Pretraining().Recipe)
	case wanted.Text:
		err = takeTokenizer(ctx, &options, j.Model.From, base.Pretraining())
	}
	return options, like, err
}

// recipeFor says how to feed a network that takes these channels, height and width, and may have a recipe of its own.
func recipeFor(image job.Image, wanted []int, own *pixels.Recipe) (*pixels.Recipe, error) {
	const usualSide, usualChannels = 224, 3
	if own != nil {
		wanted = []int{own.Channels, own.Height, own.Width}
	}
	shape := pixels.Shape{
		Channels: cmp.Or(image.Channels, max(wanted[0], 0), usualChannels),
		Height:   cmp.Or(image.Height, image.Width, max(wanted[1], 0), usualSide),
		Width:    cmp.Or(image.Width, image.Height, max(wanted[2], 0), usualSide),
	}
	usual := "imagenet"
	if shape.Channels != usualChannels {
		usual = "unit"
	}
	recipe, err := pixels.Preset(cmp.Or(image.Preprocess, usual), shape)
	if err != nil {
		return nil, fmt.Errorf("data.image.preprocess: %w", err)
	}
	switch {
	case image.Preprocess != "":
	case own != nil:
		recipe = own.For(shape)
	default: // what a crop would cut off may matter in the user's images
		recipe.Resize = 0
	}
	if len(image.Mean) > 0 {
		recipe.Mean = image.Mean
	}
	if len(image.Std) > 0 {
		recipe.Std = image.Std
	}
	if err := recipe.Check(); err != nil {
		return nil, fmt.Errorf("data.image: %w", err)
	}
	return &recipe, nil
}

func takeTokenizer(ctx context.Context, o *features.Options, from string, own predictor.Pretraining) (err error) {
	if own.Positions > 0 && o.Text.Length > own.Positions {
		return fmt.Errorf("data.text.length is %d, but the model has positions for only %d tokens", o.Text.Length, own.Positions)
	}
	if o.MostTokens, o.Tokenizer = own.Tokens, string(own.Tokenizer); o.Tokenizer == "" || o.Text.Tokenizer != "" {
		o.Tokenizer, err = readTokenizer(ctx, from, o.Text.Tokenizer)
	}
	return err
}

func readTokenizer(ctx context.Context, from, named string) (string, error) {
	folder := from
	if _, err := storage.Stat(ctx, folder); err == nil {
		folder = storage.Dir(folder)
	}
	path := cmp.Or(named, storage.Join(folder, "tokenizer.json"))
	text, err := storage.ReadFile(ctx, path)
	if errors.Is(err, fs.ErrNotExist) {
		return "", fmt.Errorf("model %s takes text, and there is no %s: set data.text.tokenizer to its tokenizer.json", from, path)
	}
	return string(text), err
}

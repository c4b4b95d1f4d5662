package runfolder

import (
	"context"
	"fmt"
	"strings"

	"github.com/gradbeam/gradbeam/internal/base/mix"
	"github.com/gradbeam/gradbeam/internal/store/jsonfile"
	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/nn"
	"github.com/gradbeam/gradbeam/nn/safetensors"
)

// ShardFile locates a stored part of the flat parameter vector.
type ShardFile struct {
	Name   string `json:"file"`
	Offset int    `json:"offset"`
	Size   int    `json:"size"`
}

func (file ShardFile) holdsData() bool { return strings.HasSuffix(file.Name, ".bin") }

// Shard is the contents of a ShardFile.
type Shard struct {
	Weights []float32
	// Optimizer is the inner optimiser's state, one vector like Weights after another.
	Optimizer []float32
	// Momentum is the outer optimiser's state, empty while it has not been used.
	Momentum []float32
	// Data takes the place of all three for a learner with a format of its own.
	Data []byte
}

// shardName holds a checksum, so a stale job cannot replace a shard with other bytes.
func shardName(offset int, data []byte) string {
	return fmt.Sprintf("shard-%010d-%016x.safetensors", offset, mix.Bytes(data))
}

// WriteShard stores the shard that begins at offset.
func (f Folder) WriteShard(ctx context.Context, round, offset int, s Shard) (ShardFile, error) {
	tensors := map[string]nn.Tensor{}
	for name, values := range map[string][]float32{"weights": s.Weights, "optimizer": s.Optimizer, "momentum": s.Momentum} {
		if len(values) > 0 {
			tensors[name] = nn.Tensor{Shape: []int{len(values)}, Floats: values}
		}
	}
	data, err := safetensors.Marshal(tensors, nil)
	if err != nil {
		return ShardFile{}, err
	}
	file := ShardFile{Name: shardName(offset, data), Offset: offset, Size: len(s.Weights)}
	return file, storage.WriteFile(ctx, f.path("checkpoints", roundDir(round), file.Name), data)
}

func dataName(data []byte) string { return fmt.Sprintf("state-%016x.bin", mix.Bytes(data)) }

// WriteData stores a shard that is only Data.
func (f Folder) WriteData(ctx context.Context, round int, data []byte) (ShardFile, error) {
	file := ShardFile{Name: dataName(data), Size: len(data)}
	return file, storage.WriteFile(ctx, f.path("checkpoints", roundDir(round), file.Name), data)
}

// ReadShard reads a shard and verifies its checksum.
func (f Folder) ReadShard(ctx context.Context, round int, file ShardFile) (Shard, error) {
	path := f.path("checkpoints", roundDir(round), storage.Base(file.Name))
	data, err := storage.ReadFile(ctx, path)
	if err != nil {
		return Shard{}, err
	}
	if file.holdsData() && dataName(data) == file.Name {
		return Shard{Data: data}, nil
	}
	if shardName(file.Offset, data) != file.Name {
		return Shard{}, fmt.Errorf("%s %w: its checksum is wrong", path, jsonfile.ErrDamaged)
	}
	tensors, _, err := safetensors.Unmarshal(data)
	if err != nil || len(tensors["weights"].Floats) != file.Size {
		return Shard{}, fmt.Errorf("%s %w: it does not match its manifest", path, jsonfile.ErrDamaged)
	}
	return Shard{Weights: tensors["weights"].Floats, Optimizer: tensors["optimizer"].Floats, Momentum: tensors["momentum"].Floats}, nil
}

package pipelines_test

import (
	"bytes"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/gradbeam/gradbeam/pipelines"
)

// stripes makes a folder of noisy images, half PNG and half JPEG, whose class is the way that their stripes run.
func stripes(t *testing.T, n int, seed uint64) string {
	t.Helper()
	const side = 12
	dir, r := t.TempDir(), rand.New(rand.NewPCG(seed, 2))
	for i := range n {
		picture, class := image.NewRGBA(image.Rect(0, 0, side, side)), i%2
		for at := range side * side {
			place := [2]int{at / side, at % side}
			level := uint8(r.IntN(80) + place[class]/2%2*170)
			picture.Set(place[1], place[0], color.RGBA{level, level, uint8(r.IntN(256)), 255})
		}
		var file bytes.Buffer
		path := filepath.Join(dir, []string{"across", "down"}[class], fmt.Sprint(i))
		if i%4 < 2 {
			path += ".png"
			noError(t, png.Encode(&file, picture))
		} else {
			path += ".jpg"
			noError(t, jpeg.Encode(&file, picture, nil))
		}
		noError(t, os.MkdirAll(filepath.Dir(path), 0o700))
		noError(t, os.WriteFile(path, file.Bytes(), 0o600))
	}
	return dir
}

func TestEachPresetLearnsFromAFolderOfImages(t *testing.T) {
	data, test := stripes(t, 100, 1), stripes(t, 40, 2)
	noError(t, os.WriteFile(filepath.Join(data, "down", "broken.png"), []byte("\x89PNG\r\n\x1a\nand no more"), 0o600))
	for _, preset := range []string{"linear", "mlp", "cnn", "lenet5", "resnet"} {
		// 89 rows to train on leave a last batch of one, which BatchNorm has to bear.
		r := newTrial(t, data, "model="+preset, "train.epochs=4", "train.rounds=2", "train.batch_size=8", "data.validation=0.11").train()
		r.said("1 row could not be used")
		if accuracy := r.figure("accuracy", test); accuracy < 0.95 {
			t.Errorf("%s reaches %v", preset, accuracy)
		}
	}
}

func TestAugmentationIsRepeatable(t *testing.T) {
	data := stripes(t, 60, 1)
	model := func(settings ...string) string {
		return newTrial(t, data, "model=resnet", "train.epochs=2", "train.workers=2", "train.batch_size=8").set(settings...).train().model()
	}
	both := model("train.augment={flip: true, crop: 2}")
	if both != model("train.augment={flip: true, crop: 2}", "platform.engine.rounds_per_job=1") {
		t.Error("the same augmentation gives two models")
	}
	if both == model("train.augment.flip=true") || both == model("train.augment.crop=2") {
		t.Error("flip or crop changes nothing")
	}
}

func exampleTrial(t testing.TB, jobFile, data string) *trial {
	t.Helper()
	r := newTrial(t, data)
	var err error
	r.Job, err = pipelines.ReadJob(t.Context(), filepath.Join("..", "examples", jobFile))
	noError(t, err)
	return r.set("data.path=" + data)
}

func TestTheExampleJobsBuildTheirNetworks(t *testing.T) {
	data := stripes(t, 20, 1)
	for file, parameters := range map[string]int{
		"fashion-mlp.yaml": 785*256 + 257*128 + 129,
		"fashion-cnn.yaml": 10*32 + 289*64 + (7*7*64+1)*128 + 129,
	} {
		r := exampleTrial(t, file, data).set("data.image={height: 28, width: 28, channels: 1}", "train.epochs=1").train()
		r.said("batch 128, adam at 0.001")
		if got := len(r.predictor().Network.Weights()); got != parameters {
			t.Errorf("%s has %d parameters for two classes, want %d", file, got, parameters)
		}
	}
}

//go:build unix

package main

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"image"
	"image/jpeg"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/internal/learn/neural/architecture"
)

// standIns make the files that the pages name. One is made when an argument or
// a word of a job file first begins with its key, unless the page has made it.
var standIns = map[string]func(s *shell, name string){
	"sales.csv":   file(sales),
	"test.csv":    file(sales),
	"new.csv":     file(sales),
	"march.csv":   file(sales),
	"reviews.csv": file(reviews),
	"ratings.csv": file(ratings),
	"mail.jsonl":  file(func() string { return `{"id":1,"body":"good"}` + "\n" + `{"id":2,"body":"awfully bad"}` + "\n" }),
	"labels.txt":  file(func() string { return strings.Join(animals, "\n") }),
	"job.yaml":    file(func() string { return "data: {path: sales.csv, label: churned}\n" }),
	"cat.jpg":     file(func() string { return photo(0, 0) }),
	"dog.png":     file(func() string { return photo(1, 0) }),

	"sales/":           salesByDay,
	"sales/day={date}": salesByDay,
	"sales/{date}": func(s *shell, _ string) {
		for _, day := range daysAround(time.Now(), 1) {
			s.write("sales/"+day+"/part.csv", sales())
		}
	},
	"photos/": func(s *shell, name string) {
		for i := range 6 * len(animals) {
			s.write(fmt.Sprintf("%s%s/%d.jpg", name, animals[i%len(animals)], i), photo(i%len(animals), i))
		}
	},
	"fashion/":  fashion, // which $FASHION_MNIST names
	"examples/": copyOf(filepath.Join(repository, "examples")),

	"xgb.ubj":    imported("classes.ubj"),
	"lgbm.txt":   imported("binary.txt"),
	"orders.csv": imported("rows.csv"),

	"resnet18.onnx": file(imageModel),
	"minilm/": func(s *shell, name string) {
		copyOf(fixtures+"/text")(s, name)
		must(0, os.Rename(filepath.Join(s.dir, name, "encoder.onnx"), filepath.Join(s.dir, name, "model.onnx")))
	},
	"runs/churn": func(s *shell, name string) { copyOf(s.stock.churnRun())(s, name) },
	"models/churn.onnx": func(s *shell, name string) {
		s.write(name, string(must(os.ReadFile(s.stock.churnRun()+"/model.onnx"))))
	},
}

func (s *shell) provide(words ...string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, name := range slices.Sorted(maps.Keys(standIns)) {
		named := slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(word+"/", name) })
		if _, err := os.Stat(filepath.Join(s.dir, name)); named && err != nil && !s.given[name] {
			s.given[name] = true
			standIns[name](s, name)
		}
	}
}

func (s *shell) write(name, content string) { desk{s.t}.write(filepath.Join(s.dir, name), content) }

func file(content func() string) func(*shell, string) {
	return func(s *shell, name string) { s.write(name, content()) }
}

func imported(name string) func(*shell, string) {
	return file(func() string { return readSource("internal/model/imported/testdata/" + name) })
}

func copyOf(dir string) func(*shell, string) {
	return func(s *shell, name string) { must(0, os.CopyFS(filepath.Join(s.dir, name), os.DirFS(dir))) }
}

// A stock is what all pages share.
type stock struct {
	command  string
	google   string // a server that stands where Google's would, and that nothing may call
	churnRun func() string
	goBlocks func() (binary string, err error)
}

func newStock(t *testing.T) *stock {
	google := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("a command called Google's %s", r.URL) }))
	t.Cleanup(google.Close)
	s, dir := &stock{command: must(os.Executable()), google: google.Listener.Addr().String()}, t.TempDir()
	s.churnRun = sync.OnceValue(func() string {
		must(0, os.WriteFile(filepath.Join(dir, "sales.csv"), []byte(sales()), 0o644))
		command := exec.Command(s.command, "train", "--data", "sales.csv", "--label", "churned", "--out", "churn")
		command.Dir, command.Env = dir, s.environment(dir)
		if out, err := command.CombinedOutput(); err != nil {
			t.Errorf("training runs/churn: %v\n%s", err, out)
		}
		return filepath.Join(dir, "churn")
	})
	return s
}

// environment has none of the user's own settings or credentials.
func (s *stock) environment(home string) []string {
	return []string{
		asCommand + "=1", "PATH=" + os.Getenv("PATH"), "HOME=" + home, "FASHION_MNIST=fashion",
		"STORAGE_EMULATOR_HOST=" + s.google, "GCE_METADATA_HOST=" + s.google, "GOOGLE_CLOUD_UNIVERSE_DOMAIN=googleapis.com",
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ACCESS_KEY_ID=none", "AWS_SECRET_ACCESS_KEY=none", "AWS_ENDPOINT_URL=http://" + s.google,
		"NO_GCE_CHECK=true", "ORT_DISABLE_TELEMETRY=1",
	}
}

func generated(header string, rows int, row func(i int, r *rand.Rand) string) string {
	lines, r := []string{header}, rand.New(rand.NewPCG(1, 2))
	for i := range rows {
		lines = append(lines, row(i, r))
	}
	return strings.Join(lines, "\n") + "\n"
}

func sales() string {
	return generated("id,calls,months,plan,churned", 300, func(i int, r *rand.Rand) string {
		calls, months, plan := r.IntN(10), r.IntN(36), r.IntN(2)
		churned := float64(calls)-float64(months)/4-float64(plan)+r.NormFloat64()/2 > 0
		return fmt.Sprintf("%d,%d,%d,%s,%s", i, calls, months, []string{"basic", "pro"}[plan], map[bool]string{true: "yes", false: "no"}[churned])
	})
}

func reviews() string {
	words := strings.Fields("awful bad dull slow fine good great quick")
	return generated("review,sentiment", 60, func(i int, r *rand.Rand) string {
		word := func() string { return words[i%2*4+r.IntN(4)] }
		return fmt.Sprintf("it was %s and %s and %s too,%s", word(), word(), word(), []string{"negative", "positive"}[i%2])
	})
}

func ratings() string {
	return generated("user_id,item_id,rating", 300, func(_ int, r *rand.Rand) string {
		user, item := r.IntN(20), r.IntN(20)
		return fmt.Sprintf("%d,%d,%d", user, item, 1+user%3+item%3)
	})
}

func daysAround(middle time.Time, reach int) (days []string) {
	for i := -reach; i <= reach; i++ {
		days = append(days, middle.UTC().AddDate(0, 0, i).Format(time.DateOnly))
	}
	return days
}

func salesByDay(s *shell, _ string) {
	for _, day := range slices.Concat(daysAround(time.Date(2026, 3, 16, 0, 0, 0, 0, time.UTC), 15), daysAround(time.Now(), 1)) {
		s.write("sales/day="+day+"/part.csv", sales())
	}
}

var animals = strings.Fields("cat dog fox hen owl")

const photoSide = 32

func photo(class, seed int) string {
	m, r := image.NewRGBA(image.Rect(0, 0, photoSide, photoSide)), rand.New(rand.NewPCG(uint64(seed), 0))
	for i := range m.Pix {
		m.Pix[i] = uint8(40*class + r.IntN(60))
	}
	var file strings.Builder
	must(0, jpeg.Encode(&file, m, nil))
	return file.String()
}

// imageModel is a classifier with none of gradbeam's metadata, as another program would export it.
func imageModel() string {
	inputs := []architecture.Input{{Name: "pixels", Shape: []int{3, photoSide, photoSide}}}
	design := must(architecture.Design{Preset: "cnn"}.Resolve(inputs, 1))
	return string(must(must(architecture.Build(design, inputs, architecture.Head{Outputs: len(animals)}, 1)).MarshalONNX(nil)))
}

func fashion(s *shell, dir string) {
	const images, side = 100, 28
	pixels, labels := []byte{0, 0, 8, 3, 0, 0, 0, images, 0, 0, 0, side, 0, 0, 0, side}, []byte{0, 0, 8, 1, 0, 0, 0, images}
	for i := range byte(images) {
		pixels, labels = append(pixels, bytes.Repeat([]byte{i%10*20 + i/10}, side*side)...), append(labels, i%10)
	}
	for name, content := range map[string][]byte{"images-idx3": pixels, "labels-idx1": labels} {
		var file strings.Builder
		w := gzip.NewWriter(&file)
		must(w.Write(content))
		must(0, w.Close())
		s.write(dir+"train-"+name+"-ubyte.gz", file.String())
		s.write(dir+"t10k-"+name+"-ubyte.gz", file.String())
	}
}

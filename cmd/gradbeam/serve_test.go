//go:build unix

package main

import (
	"bufio"
	"bytes"
	"cmp"
	"fmt"
	"image"
	"image/png"
	"io"
	"math/rand/v2"
	"mime/multipart"
	"net/http"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/testing/storetest"
)

// startServer returns the address of a serve command. When the test ends, SIGTERM must end it with exit code 0.
func startServer(t *testing.T, command *exec.Cmd) (url string, err error) {
	command.Cancel = func() error { return command.Process.Signal(syscall.SIGTERM) }
	stdout, err := command.StdoutPipe()
	if err == nil {
		err = command.Start()
	}
	if err != nil {
		return "", err
	}
	if _, err := fmt.Fscanf(bufio.NewReader(stdout), "Listening on %s", &url); err != nil {
		return "", cmp.Or(command.Wait(), err)
	}
	t.Cleanup(func() {
		if _ = command.Wait(); !command.ProcessState.Success() {
			t.Errorf("%s: %v\n%s", command.Args[1:], command.ProcessState, command.Stderr)
		}
	})
	return url, nil
}

func (d desk) serve(flags string) string {
	d.Helper()
	command := process(d.T, strings.Fields("serve --listen 127.0.0.1:0 "+flags)...)
	command.Stderr = new(strings.Builder)
	url, err := startServer(d.T, command)
	if err != nil {
		d.Fatalf("%v\n%s", err, command.Stderr)
	}
	return url
}

// post returns the answer as JSON Lines.
func (d desk) post(url, body string, headers ...string) string {
	d.Helper()
	request, err := http.NewRequest(http.MethodPost, url+"/predict", strings.NewReader(body))
	d.check(err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	response, err := http.DefaultClient.Do(request)
	d.check(err)
	defer response.Body.Close()
	answer, err := io.ReadAll(response.Body)
	d.check(err)
	return strings.ReplaceAll(strings.Trim(string(answer), "[]\n"), "},{", "}\n{") + "\n"
}

// mixedRows have a column of each type, and gaps in all but the first row.
func mixedRows(n int) []string {
	r := rand.New(rand.NewPCG(3, 4))
	words := strings.Fields("slow fast broken fine cheap dear late early kind rude")
	rows := make([]string, n)
	for i := range rows {
		spend := float64(r.IntN(9000)) / 1000
		cells := []string{
			fmt.Sprintf(`"id":%d`, 1<<60+i), fmt.Sprintf(`"spend":%v`, spend), fmt.Sprintf(`"price":"$%d"`, r.IntN(50)),
			fmt.Sprintf(`"plan":"p%d"`, r.IntN(3)), fmt.Sprintf(`"shop_id":%d`, r.IntN(80)), fmt.Sprintf(`"member":%t`, r.IntN(2) == 0),
			fmt.Sprintf(`"day":"2025-%02d-%02d"`, 1+r.IntN(12), 1+r.IntN(28)), fmt.Sprintf(`"visits":[%d,%v,%d]`, r.IntN(9), r.Float64(), r.IntN(9)),
			fmt.Sprintf(`"note":"it was %s and %s, then %s or %s"`, words[r.IntN(10)], words[r.IntN(10)], words[r.IntN(10)], words[r.IntN(10)]),
		}
		if gap := 1 + r.IntN(2*len(cells)); i > 0 && gap < len(cells) {
			cells[gap] = cells[0] // the key is left out
			r.Shuffle(len(cells), func(a, b int) { cells[a], cells[b] = cells[b], cells[a] })
		}
		rows[i] = fmt.Sprintf(`{%s,"tier":%d}`, strings.Join(cells, ","), int(spend/3))
	}
	return rows
}

func TestServeGivesPredictsRows(t *testing.T) {
	d, rows := newDesk(t), mixedRows(600)
	d.write("rows.jsonl", strings.Join(rows, "\n"))
	d.contains(d.ok("train --data rows.jsonl --label tier --epochs 1 --out tiers").stdout, "number", "category", "boolean", "date", "vector", "text")
	d.ok("train --data rows.jsonl --label spend --epochs 1 --out spend --set data.max_rejects=100")
	for _, flags := range []string{"--model tiers --probabilities --top 2", "--model spend --keep id,note", "--model tiers --keep id --output embedding"} {
		d.ok("predict --data rows.jsonl --out scores.jsonl " + flags)
		url, want := d.serve(flags), d.read("scores.jsonl")
		d.equal(d.post(url, "["+strings.Join(rows, ",")+"]"), want)
		if strings.Contains(flags, "--keep") {
			var alone strings.Builder
			for _, row := range rows[:100] {
				alone.WriteString(d.post(url, row))
			}
			d.equal(alone.String(), strings.Join(strings.SplitAfter(want, "\n")[:100], ""))
		}
	}
}

func TestServeGivesPredictsRowsForImages(t *testing.T) {
	d, r := newDesk(t), rand.New(rand.NewPCG(5, 6))
	var form bytes.Buffer
	parts := multipart.NewWriter(&form)
	for i := range 20 {
		m := image.NewGray(image.Rect(0, 0, 12+i, 16))
		for p := range m.Pix {
			m.Pix[p] = uint8(r.IntN(100) + i/10*100)
		}
		name := fmt.Sprintf("%02d.png", i)
		var file strings.Builder
		part, err := parts.CreateFormFile("image", name)
		d.check(err)
		d.check(png.Encode(io.MultiWriter(&file, part), m))
		d.write(fmt.Sprintf("photos/%d/%s", i/10, name), file.String())
	}
	d.check(parts.Close())
	d.write("labels.txt", "red\ngreen\nblue\n")
	d.ok("train --data photos --epochs 1 --out shades")
	for _, flags := range []string{"--model shades", "--model " + fixtures + "/colour_last.onnx --preprocess imagenet --labels labels.txt --top 2"} {
		d.ok("predict --data photos --out scores.jsonl " + flags)
		want := regexp.MustCompile(`"path":"[^"]*/`).ReplaceAllString(d.read("scores.jsonl"), `"path":"`)
		d.equal(d.post(d.serve(flags), form.String(), "Content-Type", parts.FormDataContentType()), want)
	}
}

func TestServeFollowsWhatIsPublishedToGCS(t *testing.T) {
	d := newDesk(t)
	published := storetest.StartGCS(t).Root + "/models"
	tiny, err := os.ReadFile("model.onnx")
	d.check(err)
	d.check(storage.WriteFile(t.Context(), published+"/model.onnx", tiny))
	d.write("token", "secret\n")
	url := d.serve("--model " + published + " --token-file token --keep=")
	ask := func() string {
		return d.post(url, `{"calls":1,"months":0,"plan":"pro"}`, "Authorization", "Bearer secret")
	}
	d.contains(d.post(url, "[]"), "the token is missing")
	d.equal(ask(), `{"prediction":"yes","probability":0.5}`+"\n")

	d.write("sales.csv", "calls,churned\n"+strings.Repeat("1,stays\n2,stays\n8,goes\n9,goes\n", 10))
	d.ok("train --data sales.csv --label churned --out run --publish " + published)
	for deadline := time.Now().Add(time.Minute); strings.Contains(ask(), "yes") && time.Now().Before(deadline); {
		time.Sleep(50 * time.Millisecond)
	}
	if got := ask(); !strings.Contains(got, "stays") && !strings.Contains(got, "goes") {
		t.Errorf("the published model is not served: %s", got)
	}
}

func TestServeMistakes(t *testing.T) {
	d := newDesk(t)
	t.Setenv(tokenVariable, "")
	d.write("empty", "\n")
	d.fails(exitUsage, "serve", "give --model")
	d.fails(exitUsage, "serve --model absent --listen :0", "needs a token", tokenVariable)
	d.fails(exitUsage, "serve --model model.onnx --max-body lots", "such as 4MiB")
	d.fails(exitUsage, "serve --model model.onnx --max-body 2GB", "to 1GiB")
	d.fails(exitUsage, "serve --model model.onnx --threshold 2", "from 0 to 1")
	d.fails(exitFailed, "serve --model model.onnx --token-file empty", "the file is empty")
	d.fails(exitFailed, "serve --model absent", "no such file or folder")
	d.fails(exitFailed, "serve --model model.onnx --keep probability", "clashes")
	d.fails(exitFailed, "serve --model "+fixtures+"/colour_free.onnx", "give --preprocess")
	taken := strings.TrimPrefix(d.serve("--model model.onnx"), "http://")
	d.fails(exitFailed, "serve --model model.onnx --listen "+taken, "choose another with --listen")
}

//go:build unix

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/png"
	"math/rand/v2"
	"os"
	"path/filepath"
)

// writeTable writes customers with an id, numbers, categories and a label.
func writeTable(dir string, rows, files int) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	random := rand.New(rand.NewPCG(1, 2))
	plans := []string{"free", "basic", "family", "business"}
	for part := range files {
		file, err := os.Create(filepath.Join(dir, fmt.Sprintf("%04d.csv", part)))
		if err != nil {
			return err
		}
		w := bufio.NewWriter(file)
		fmt.Fprintln(w, "id,age,spend,calls,months,plan,region,churned")
		for id := part * rows / files; id < (part+1)*rows/files; id++ {
			calls, months, plan := random.IntN(10), random.IntN(60), random.IntN(len(plans))
			churned := float64(calls)/3-float64(months)/20-float64(plan)/2+random.NormFloat64() > 0
			fmt.Fprintf(w, "c%08d,%d,%.2f,%d,%d,%s,r%d,%t\n", id, 18+random.IntN(60), 40*random.ExpFloat64(), calls, months, plans[plan], random.IntN(20), churned)
		}
		if err := errors.Join(w.Flush(), file.Close()); err != nil {
			return err
		}
	}
	return nil
}

// writeImages writes noise with a bright stripe, whose place is the class. The
// pictures repeat, since encoding each would take longer than the jobs.
func writeImages(dir string, count int) error {
	const side, classes, distinct = 28, 10, 1000
	random := rand.New(rand.NewPCG(3, 4))
	for first := range min(count, distinct) {
		class := first % classes
		picture := image.NewGray(image.Rect(0, 0, side, side))
		for i := range picture.Pix {
			if picture.Pix[i] = uint8(random.IntN(128)); i/side/2 == class {
				picture.Pix[i] += 100
			}
		}
		var file bytes.Buffer
		folder := filepath.Join(dir, fmt.Sprint("stripe-", class))
		if err := errors.Join(png.Encode(&file, picture), os.MkdirAll(folder, 0o777)); err != nil {
			return err
		}
		for i := first; i < count; i += distinct {
			if err := os.WriteFile(filepath.Join(folder, fmt.Sprintf("%06d.png", i)), file.Bytes(), 0o666); err != nil {
				return err
			}
		}
	}
	return nil
}

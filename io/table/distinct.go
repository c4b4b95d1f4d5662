package table

import (
	"cmp"
	"slices"

	"github.com/gradbeam/gradbeam/io/internal/folders"
	"github.com/gradbeam/gradbeam/io/storage"
)

// partitionPath returns the key=value folders that lie directly above a file, or "" if none does.
func partitionPath(path string) (above string) {
	for dir := storage.Dir(path); dir != storage.Dir(dir); dir = storage.Dir(dir) {
		if _, _, ok := folders.Parse(storage.Base(dir)); !ok {
			break
		}
		above = storage.Base(dir) + "/" + above
	}
	return above
}

// distinct lists a file once, however many links lead to it. Only in different
// partitions does one file stand for different rows.
func distinct(files storage.Listing) (kept storage.Listing, repeats int) {
	repeated := map[string]bool{}
	for _, paths := range aliases(files) {
		slices.SortStableFunc(paths, preferred)
		var partitions []string
		for i, path := range paths {
			partition := partitionPath(path)
			if i > 0 && (partition == "" || slices.Contains(partitions, partition)) {
				repeated[path] = true
			}
			partitions = append(partitions, partition)
		}
	}
	if len(repeated) == 0 {
		return files, 0
	}
	return files.Without(func(f storage.File) bool { return repeated[f.Path] }), len(repeated)
}

// aliases gives the paths of each file that has several.
func aliases(files storage.Listing) map[uint64][]string {
	ids := make([]uint64, files.Len())
	for i, f := range files.All() {
		ids[i] = f.ID
	}
	slices.Sort(ids)
	first, paths := map[uint64]storage.File{}, map[uint64][]string{}
	for _, f := range files.All() {
		if at, _ := slices.BinarySearch(ids, f.ID); f.ID == 0 || at+1 == len(ids) || ids[at+1] != f.ID {
			continue
		}
		if _, seen := first[f.ID]; !seen {
			first[f.ID] = f
		}
		if f.Is(first[f.ID]) {
			paths[f.ID] = append(paths[f.ID], f.Path)
		}
	}
	return paths
}

// preferred puts a file's own name before a link's, and a partition before a folder that tells nothing.
func preferred(a, b string) int {
	rank := func(path string) (rank int) {
		if partitionPath(path) == "" {
			rank += 2
		}
		if storage.Base(storage.Real(path)) != storage.Base(path) {
			rank++
		}
		return rank
	}
	return cmp.Compare(rank(a), rank(b))
}

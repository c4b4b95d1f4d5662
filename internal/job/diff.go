package job

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
)

// Difference names the first setting in which j asks for another result than
// earlier did, or gives "". Spelling out what earlier was resolved to is no
// change. It passes over what may change while a run goes on: the platform,
// the back end, epochs, trees, workers, and paths, for which the fingerprint stands.
func (j Job) Difference(earlier, resolved Job) string {
	if earlier.Data.Encoding == "" { // the first release found an encoding by itself, which now has to be named
		j.Data.Encoding = ""
	}
	return difference("", reflect.ValueOf(earlier.essence()), reflect.ValueOf(resolved.essence()), reflect.ValueOf(j.essence()))
}

func (j Job) essence() Job {
	j = j.Training()
	j.Train.Epochs, j.Model.Trees, j.Train.Workers = 0, 0, 0
	j.Data.Path = ""
	j.Train.SetBackend(Backend{})
	if j.Train.Precision == "float32" { // the default, spelled out
		j.Train.Precision = ""
	}
	for _, path := range j.Paths() {
		if *path != "" {
			*path = "a path"
		}
	}
	return j
}

// SearchDifference is Difference for a search, whose trials would no longer compare
// after any change but of its budget, its paths, or the way to its cluster.
func (j Job) SearchDifference(earlier Job) string {
	was := reflect.ValueOf(earlier.searchEssence())
	if !reflect.DeepEqual(j.Tune.Space, earlier.Tune.Space) {
		return "the keys or values under tune have changed"
	}
	return difference("", was, was, reflect.ValueOf(j.searchEssence()))
}

func (j Job) searchEssence() Job {
	e := j.essence()
	e.Model.Trees, e.Train, e.Tune = j.Model.Trees, j.Train, j.Tune
	e.Tune.Trials, e.Tune.Time, e.Tune.EarlyStopping = 0, "", nil
	e.Platform = Platform{Runner: j.Platform.Runner, Parallelism: j.Platform.Parallelism, Threads: j.Platform.Threads, Engine: j.Platform.Engine}
	if e.Platform.Runner == "local" {
		e.Platform.Runner = ""
	}
	return e
}

func difference(key string, was, resolved, now reflect.Value) string {
	if was.Kind() == reflect.Struct {
		for i, name := range keysOf(was.Type()) {
			if d := difference(strings.TrimPrefix(key+"."+name, "."), was.Field(i), resolved.Field(i), now.Field(i)); d != "" {
				return d
			}
		}
		return ""
	}
	if a, b := show(was), show(now); a != b && (now.IsZero() || b != show(resolved)) {
		return fmt.Sprintf("%s was %.60s and is now %.60s", key, a, b)
	}
	return ""
}

func show(v reflect.Value) string {
	text, err := json.Marshal(v.Interface())
	if err != nil || v.IsZero() || string(text) == "[]" || string(text) == "{}" {
		return "the default"
	}
	return string(text)
}

package features

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/apache/arrow-go/v18/arrow"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/io/table"
)

func TestCheckExplainsWrongOptions(t *testing.T) {
	schema := batchOf(text("age"), text("income"), typed(t, "v", arrow.ListOf(arrow.PrimitiveTypes.Int8), "[]")).Record.Schema()
	for want, o := range map[string]Options{
		"set `data.label` to one of \"age\", \"income\", \"v\"":                         {},
		"`data.label`: the data has no column \"incme\" (did you mean \"income\"?)":     {Data: job.Data{Label: "incme"}},
		`no column "zzz"; its columns are "age", "income", "v"`:                         {Data: job.Data{Label: "zzz"}},
		"`data.weight`: column \"v\" is of type list":                                   {Data: job.Data{Label: "age", Weight: "v"}},
		"`data.weight`: the data has no column \"ages\"":                                {Data: job.Data{Label: "income", Weight: "ages"}},
		"`data.weight` and `data.label` both name":                                      {Data: job.Data{Label: "income", Weight: "Income"}},
		"`data.ignore`: the data has no column \"agee\"":                                {Data: job.Data{Label: "income", Ignore: []string{"agee"}}},
		`the label "income" cannot be set to ignore`:                                    {Data: job.Data{Label: "income", Ignore: []string{"income"}}},
		`data.columns: the data has no column "agee"`:                                   {Data: job.Data{Label: "income", Columns: map[string]string{"agee": "number"}}},
		`data.columns.age is "categry" (did you mean "category"?)`:                      {Data: job.Data{Label: "income", Columns: map[string]string{"age": "categry"}}},
		`data.columns.age is image, but the column's type is utf8`:                      {Data: job.Data{Label: "income", Columns: map[string]string{"age": "image"}}},
		"`data.task` is \"regression\" (did you mean \"regress\"?): use one of \"class": {Data: job.Data{Label: "income", Task: "regression"}},
		`data.date_order is "ymd"`:                                                      {Data: job.Data{Label: "income", DateOrder: "ymd"}},
		`data.decimal is "comma"`:                                                       {Data: job.Data{Label: "income", Decimal: "comma"}},
		`data.image.channels is 2`:                                                      {Data: job.Data{Label: "income", Image: job.Image{Channels: 2}}},
		`data.image.width must be from 1 to 2048`:                                       {Data: job.Data{Label: "income", Image: job.Image{Width: 5000}}},
	} {
		_, err := o.Check(schema)
		wantText(t, err, want)
		wantEqual(t, "is ErrNoLabel", errors.Is(err, ErrNoLabel), o.Label == "")
	}
}

func TestCheckFindsTheLabelOfImages(t *testing.T) {
	fields := []arrow.Field{table.ImageField("image"), text("path").field, text("label").field}
	o, err := Options{}.Check(arrow.NewSchema(fields, nil))
	if err != nil || o.Label != "label" {
		t.Errorf("label %q, error %v", o.Label, err)
	}
	_, err = Options{}.Check(arrow.NewSchema(fields[:2], nil))
	wantText(t, err, "a folder for each class")
}

func TestColumnsOfOneName(t *testing.T) {
	a, b := cycled("a", 6, "1", "2", "3"), cycled("A", 6, "x", "z")
	spec := specOf(t, Options{}, labelled(a, b))
	wantEqual(t, "apart by case", fateOf(spec, "a")+" "+fateOf(spec, "A"), "number category")
	_, err := trySpec(Options{}, labelled(a, a))
	wantText(t, err, `two columns are named "a"`)
	wantEqual(t, "ignored", fateOf(specOf(t, Options{Data: job.Data{Ignore: []string{"a"}}}, labelled(a, a)), "a"), "ignored as asked")
}

func TestColumnsAreMatchedByName(t *testing.T) {
	age, city := text("age", "30", "41", "30"), text("city", "a", "b", "a")
	spec := specOf(t, Options{Data: job.Data{Ignore: []string{"noise"}}}, labelled(age, city))
	other := batchOf(text("extra", "", "", ""), named(" CITY", city.values), named("Age ", age.values))
	wantEqual(t, "features", vectorsOf(t, spec, other), vectorsOf(t, spec, labelled(age, city)))

	wantText(t, spec.CheckSchema(other.Record.Schema(), Evaluating), "data.label", `no column "y"`)
	_, err := spec.Encode(batchOf(age, named("citty", city.values)), Predicting)
	wantText(t, err, `no column "city", which the model needs (did you mean "citty"?)`)
	wantText(t, spec.CheckSchema(batchOf(text("x")).Record.Schema(), Predicting), `lacks 2 columns that the model needs: "age", "city"`)
	lists := batchOf(typed(t, "age", arrow.ListOf(arrow.PrimitiveTypes.Int8), "[]"), text("city"))
	wantText(t, spec.CheckSchema(lists.Record.Schema(), Predicting), `column "age" is of type list`)
}

func TestBrokenSpecIsRefused(t *testing.T) {
	good := jsonOf(t, specOf(t, Options{}, labelled(text("x", "2024-01-01", "2024-02-01"))))
	for old, broken := range map[string]string{
		`"task":"classify"`: `"task":"rank"`,
		`"type":"number"`:   `"type":"audio"`,
		`"type":"date"`:     `"type":"image"`,
		`"days"`:            `"moons"`,
		`"numbers":[`:       `"gaps":[9],"numbers":[`,
	} {
		if err := json.Unmarshal([]byte(strings.Replace(good, old, broken, 1)), new(Spec)); err == nil {
			t.Errorf("a spec with %s was accepted", broken)
		}
	}
}

func TestCellTextAndTime(t *testing.T) {
	for _, c := range []testColumn{
		text("x", " 7.0 ", ""), typed(t, "x", arrow.PrimitiveTypes.Float32, "[7,null]"), typed(t, "x", arrow.PrimitiveTypes.Uint8, "[7,null]"),
	} {
		if got, present := CellText(c.values, 0); got != "7" || !present {
			t.Errorf("%s: text %q, present %v", c.field.Type, got, present)
		}
		if _, present := CellText(c.values, 1); present {
			t.Errorf("%s: an empty cell is present", c.field.Type)
		}
	}
	cells := text("t", "1970-01-02", "01/02/1970", "12.5", "soon", "").values
	for row, want := range []float64{86400, 86400, 12.5} {
		if got, err := CellTime(job.Spellings{DateOrder: "mdy"}, cells, row); got != want || err != nil {
			t.Errorf("row %d: %v, %v; want %v", row, got, err, want)
		}
	}
	for row, want := range map[int]string{1: "data.date_order", 3: `"soon" is not a date`, 4: "missing"} {
		_, err := CellTime(job.Spellings{}, cells, row)
		wantText(t, err, want)
	}
}

package typed

import (
	"fmt"
	"slices"
	"time"

	"github.com/apache/arrow-go/v18/arrow"
	"github.com/apache/arrow-go/v18/arrow/array"
	"github.com/apache/arrow-go/v18/arrow/memory"

	"github.com/gradbeam/gradbeam/internal/base/zone"
)

const (
	secondsPerDay = 24 * 60 * 60
	// firstGregorianDay is 1582-10-15. Java's old classes count earlier days by the Julian calendar.
	firstGregorianDay = -141427
	// Before 1900, those classes also give a zone today's standard offset.
	firstZonedSecond = -2208988800
)

// SparkSchemaKey is in the footer of every Parquet file that Spark writes.
const SparkSchemaKey = "org.apache.spark.sql.parquet.row.metadata"

const hiveZoneKey = "writer.time.zone"

// A Calendar says how a file counts its days and times. The zero value counts as Arrow does.
type Calendar struct {
	// Which values were counted by Java's old classes: dates, INT96 times, and other instants.
	oldDates, oldINT96, oldInstants bool
	zone                            *time.Location // the writer's
	// Which of those stand for the times on the writer's clock.
	localINT96, localInstants bool
}

// ParquetCalendar reads the footer of a Parquet file whose schema has that name.
func ParquetCalendar(footer Footer, schemaName string) (Calendar, error) {
	_, bySpark := footer(SparkSchemaKey)
	if c, ok, err := sparkCalendar(footer, bySpark); ok {
		return c, err
	}
	proleptic, stated := footer("writer.date.proleptic")
	byHive := stated || schemaName == "hive_schema"
	_, local := footer(hiveZoneKey)
	location, err := zoneIn(footer, hiveZoneKey)
	return Calendar{oldDates: byHive && proleptic != "true", oldINT96: byHive, zone: location, localINT96: local}, err
}

// AvroCalendar reads the header of an Avro file.
func AvroCalendar(header Footer) (Calendar, error) {
	if c, ok, err := sparkCalendar(header, false); ok {
		return c, err
	}
	proleptic, _ := header("writer.proleptic")
	_, local := header(hiveZoneKey)
	location, err := zoneIn(header, hiveZoneKey)
	return Calendar{oldDates: proleptic == "false", oldInstants: proleptic == "false", zone: location, localInstants: local}, err
}

// ORCCalendar is for a stripe. Times with no zone are given to [Calendar.Apply] as INT96 are.
func ORCCalendar(old bool, writer *time.Location) Calendar {
	return Calendar{oldDates: old, oldINT96: old, oldInstants: old, zone: writer, localINT96: writer != time.UTC}
}

// Recounts reports whether Apply may change a value.
func (c Calendar) Recounts() bool {
	return c.oldDates || c.oldINT96 || c.oldInstants || c.localINT96 || c.localInstants
}

// sparkCalendar takes bySpark for versions too old to name themselves.
func sparkCalendar(footer Footer, bySpark bool) (c Calendar, ok bool, err error) {
	version, versioned := footer("org.apache.spark.version")
	if !versioned && !bySpark {
		return c, false, nil
	}
	var major, minor int
	_, _ = fmt.Sscanf(version, "%d.%d", &major, &minor) // No version is an old one.
	_, legacy := footer("org.apache.spark.legacyDateTime")
	_, legacyINT96 := footer("org.apache.spark.legacyINT96")
	c.oldDates = legacy || major < 3
	c.oldInstants, c.oldINT96 = c.oldDates, legacyINT96 || major < 3 || major == 3 && minor == 0
	c.zone, err = zoneIn(footer, "org.apache.spark.timeZone")
	return c, true, err
}

func zoneIn(footer Footer, key string) (*time.Location, error) {
	name, stated := footer(key)
	if !stated {
		return time.UTC, nil
	}
	location, ok := zone.Named(name)
	if !ok {
		return nil, fmt.Errorf("its %s is %q, which is no known time zone", key, name)
	}
	return location, nil
}

// TypeOf returns the type of what Apply makes of a column. Hive's times have no zone.
func (c Calendar) TypeOf(t arrow.DataType) arrow.DataType {
	if instant, ok := t.(*arrow.TimestampType); ok && c.localInstants {
		return &arrow.TimestampType{Unit: instant.Unit}
	}
	return t
}

// Apply returns a column with its dates and times counted as Arrow counts them. The
// column is a top-level one, of INT96 times or not.
func (c Calendar) Apply(col arrow.Array, int96 bool) arrow.Array {
	if !c.Recounts() {
		return col
	}
	top := col.Data()
	data := MapLeaves(top, func(data arrow.ArrayData) arrow.ArrayData {
		switch t := data.DataType().(type) {
		case *arrow.Date32Type:
			if c.oldDates {
				return mapTicks(data, func(day int32) int32 { return int32(fromJulian(int64(day))) })
			}
		case *arrow.TimestampType:
			if !int96 && t.TimeZone == "" {
				return data
			}
			old, local := c.oldInstants, c.localInstants && data == top
			if int96 {
				old, local = c.oldINT96, c.localINT96
			}
			perSecond := int64(time.Second / t.Unit.Multiplier())
			return mapTicks(data, func(ticks int64) int64 {
				seconds := floorDiv(ticks, perSecond)
				return ticks + (c.recount(seconds, old, local)-seconds)*perSecond
			})
		}
		return data
	})
	if t := c.TypeOf(col.DataType()); t.ID() == arrow.TIMESTAMP {
		data = array.NewData(t, data.Len(), data.Buffers(), nil, data.NullN(), data.Offset())
	}
	return array.MakeFromData(data)
}

// recount takes and returns seconds since 1970. With local, it returns those of the writer's clock.
func (c Calendar) recount(seconds int64, old, local bool) int64 {
	if !old || seconds >= firstZonedSecond {
		if local {
			seconds += c.offsetAt(seconds)
		}
		return seconds
	}
	const january2025, july2025 = 1735689600, 1751328000
	clock := seconds + min(c.offsetAt(january2025), c.offsetAt(july2025))
	day := floorDiv(clock, secondsPerDay)
	clock += (fromJulian(day) - day) * secondsPerDay
	if local {
		return clock
	}
	return clock - c.offsetAt(clock)
}

func (c Calendar) offsetAt(seconds int64) int64 {
	_, offset := time.Unix(seconds, 0).In(c.zone).Zone()
	return int64(offset)
}

// fromJulian returns the day that has the same name in the Gregorian calendar. A
// 29 February that it lacks becomes 1 March.
func fromJulian(day int64) int64 {
	if day >= firstGregorianDay {
		return day
	}
	// Years that start on 1 March have their leap day last, and every five months have 153 days.
	const marchOfYear0, fourYears = -719470, 1461
	sinceMarch := day - marchOfYear0
	year := floorDiv(4*sinceMarch+3, fourYears)
	sinceMarch -= floorDiv(fourYears*year, 4)
	month := (5*sinceMarch + 2) / 153
	dayOfMonth := sinceMarch - (153*month+2)/5 + 1
	return time.Date(int(year), time.March+time.Month(month), int(dayOfMonth), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay
}

func floorDiv(a, b int64) int64 {
	if a%b < 0 {
		return a/b - 1
	}
	return a / b
}

func mapTicks[T int32 | int64](data arrow.ArrayData, change func(T) T) arrow.ArrayData {
	if data.Len() == 0 {
		return data
	}
	ticks := slices.Clone(arrow.GetData[T](data.Buffers()[1].Bytes())[:data.Offset()+data.Len()])
	for i, tick := range ticks {
		ticks[i] = change(tick)
	}
	buffers := []*memory.Buffer{data.Buffers()[0], memory.NewBufferBytes(arrow.GetBytes(ticks))}
	return array.NewData(data.DataType(), data.Len(), buffers, nil, data.NullN(), data.Offset())
}

// Package formats registers every file format with io/table. Import it for
// that effect:
//
//	import _ "github.com/gradbeam/gradbeam/io/formats"
package formats

// To add a format, add its package here.
import (
	_ "github.com/gradbeam/gradbeam/io/arrowio"    // arrow
	_ "github.com/gradbeam/gradbeam/io/avroio"     // avro
	_ "github.com/gradbeam/gradbeam/io/csvio"      // csv
	_ "github.com/gradbeam/gradbeam/io/deltaio"    // delta
	_ "github.com/gradbeam/gradbeam/io/hiveio"     // hive://
	_ "github.com/gradbeam/gradbeam/io/icebergio"  // iceberg
	_ "github.com/gradbeam/gradbeam/io/idxio"      // idx
	_ "github.com/gradbeam/gradbeam/io/imageio"    // images
	_ "github.com/gradbeam/gradbeam/io/jsonlio"    // jsonl
	_ "github.com/gradbeam/gradbeam/io/libsvmio"   // libsvm
	_ "github.com/gradbeam/gradbeam/io/npyio"      // npy, npz
	_ "github.com/gradbeam/gradbeam/io/orcio"      // orc
	_ "github.com/gradbeam/gradbeam/io/parquetio"  // parquet
	_ "github.com/gradbeam/gradbeam/io/tario"      // tar
	_ "github.com/gradbeam/gradbeam/io/tfrecordio" // tfrecord
)

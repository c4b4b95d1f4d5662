package gather

import "github.com/apache/arrow-go/v18/arrow"

// SparkVector is how Spark ML stores a vector. Its type is 0 if it is sparse,
// and 1 if it is dense and has only values.
var SparkVector = arrow.StructOf(
	arrow.Field{Name: "type", Type: arrow.PrimitiveTypes.Int8, Nullable: true},
	arrow.Field{Name: "size", Type: arrow.PrimitiveTypes.Int32, Nullable: true},
	arrow.Field{Name: "indices", Type: arrow.ListOf(arrow.PrimitiveTypes.Int32), Nullable: true},
	arrow.Field{Name: "values", Type: arrow.ListOf(arrow.PrimitiveTypes.Float64), Nullable: true},
)

// Package hiveio reads Hive tables.
package hiveio

const (
	openCSVSerde  = "org.apache.hadoop.hive.serde2.OpenCSVSerde"
	skipHeaderKey = "skip.header.line.count"
)

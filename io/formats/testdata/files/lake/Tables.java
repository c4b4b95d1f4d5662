import java.nio.file.Files;
import java.nio.file.Path;
import org.apache.iceberg.*;
import org.apache.iceberg.data.*;
import org.apache.iceberg.hadoop.HadoopTables;
import org.apache.spark.sql.SparkSession;

/**
 * Has Spark write and change the tables of tables.sql, and save what it reads back.
 *
 * <p>With the jars of Spark 3.5, delta-spark 3.3 and iceberg-spark-runtime 1.10 on the class path:
 *
 * <pre>
 * java --add-opens=java.base/sun.nio.ch=ALL-UNNAMED --add-opens=java.base/sun.util.calendar=ALL-UNNAMED \
 *   --add-opens=java.base/java.nio=ALL-UNNAMED Tables.java /tmp/spark
 * tar -C /tmp/spark --exclude='.*.crc' --exclude=_SUCCESS -czf spark.tar.gz delta iceberg orc expected
 * </pre>
 */
public class Tables {
  public static void main(String[] args) throws Exception {
    String root = args[0];
    SparkSession spark = SparkSession.builder().master("local[1]")
        .config("spark.ui.enabled", false)
        .config("spark.driver.host", "127.0.0.1")
        .config("spark.driver.bindAddress", "127.0.0.1")
        .config("spark.sql.shuffle.partitions", 1)
        .config("spark.sql.session.timeZone", "UTC")
        .config("spark.sql.codegen.wholeStage", false)
        .config("spark.sql.warehouse.dir", root + "/warehouse")
        .config("spark.sql.parquet.outputTimestampType", "TIMESTAMP_MICROS")
        .config("spark.sql.parquet.datetimeRebaseModeInWrite", "CORRECTED")
        .config("spark.databricks.delta.snapshotPartitions", 1)
        .config("spark.sql.extensions", "io.delta.sql.DeltaSparkSessionExtension,"
            + "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions")
        .config("spark.sql.catalog.spark_catalog", "org.apache.spark.sql.delta.catalog.DeltaCatalog")
        .config("spark.sql.catalog.ice", "org.apache.iceberg.spark.SparkCatalog")
        .config("spark.sql.catalog.ice.type", "hadoop")
        .config("spark.sql.catalog.ice.cache-enabled", false)
        .config("spark.sql.catalog.ice.warehouse", root)
        .getOrCreate();
    for (String statement : Files.readString(Path.of("tables.sql")).replace("$ROOT", root).split(";\n")) {
      String[] words = statement.replaceAll("(?m)^--.*\n", "").strip().split(" ", 3);
      switch (words[0]) {
        case "EXPECT" -> spark.sql("SELECT * FROM " + words[2]).coalesce(1).write().parquet(root + "/expected/" + words[1]);
        case "UNEQUAL" -> deleteEqual(root + "/" + words[1], Long.parseLong(words[2]));
        default -> spark.sql(String.join(" ", words)).collect();
      }
    }
    spark.stop();
  }

  /** Spark reads equality deletes, but writes none. */
  static void deleteEqual(String location, long id) throws Exception {
    Table table = new HadoopTables().load(location);
    Schema key = table.schema().select("id");
    int[] ids = {key.findField("id").fieldId()};
    var file = org.apache.iceberg.io.OutputFileFactory.builderFor(table, 1, id).format(FileFormat.PARQUET).build();
    var writer = new GenericAppenderFactory(table.schema(), table.spec(), ids, key, null)
        .newEqDeleteWriter(file.newOutputFile(), FileFormat.PARQUET, null);
    try (writer) {
      writer.write(GenericRecord.create(key).copy("id", id));
    }
    table.newRowDelta().addDeletes(writer.toDeleteFile()).commit();
  }
}

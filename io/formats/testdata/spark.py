"""With Spark itself (pip install pyspark==3.5.10 numpy):

spark.py write              writes the fixtures in files/spark
spark.py check FOLDER SQL   checks that our copy of files/spark/parquet, and the table that SQL makes, equal it
"""

import datetime
import os
import sys
import tempfile
import time
from decimal import Decimal
from pathlib import Path

from pyspark.ml.linalg import Vectors
from pyspark.sql import DataFrame, SparkSession

OUT = Path(__file__).resolve().parent / "files" / "spark"


def write(spark: SparkSession) -> None:
    rows = [
        (1, Vectors.dense(1.5, 0, 2), datetime.datetime(2026, 3, 1, 12, 30), Decimal("1.50"), 'say "a,b"', "a/b c"),
        (2, Vectors.sparse(3, {2: 7}), datetime.datetime(9999, 12, 31), None, None, None),
    ]
    frame = spark.createDataFrame(rows, ["id", "features", "at", "price", "note", "place"]).coalesce(1)
    frame = frame.withColumn("price", frame.price.cast("decimal(9,2)"))
    frame.write.mode("overwrite").partitionBy("place").parquet(str(OUT / "parquet"))
    frame.write.mode("overwrite").partitionBy("place").json(str(OUT / "json"))
    frame.drop("features").write.mode("overwrite").partitionBy("place").csv(str(OUT / "csv"), header=True)
    frame.selectExpr("double(id) label", "features").write.mode("overwrite").format("libsvm").save(str(OUT / "libsvm"))


def check(spark: SparkSession, folder: str, statement: str) -> None:
    def plain(frame: DataFrame) -> list:
        return frame.selectExpr("id", "string(at)", "price", "note", "nullif(place, '') place").orderBy("id").collect()

    original, copy = spark.read.parquet(str(OUT / "parquet")), spark.read.parquet(folder)
    spark.sql(statement.rstrip(";"))
    for frame in (copy, spark.table("copy")):
        assert plain(frame) == plain(original), plain(frame)
        assert frame.drop("features").dtypes == original.drop("features").dtypes, frame.dtypes
        assert [row[0] for row in frame.orderBy("id").select("features.values").collect()] == [[1.5, 0, 2], [7]]


os.environ |= {"TZ": "UTC", "SPARK_LOCAL_IP": "127.0.0.1", "PYSPARK_PYTHON": sys.executable, "NO_GCE_CHECK": "true"}
time.tzset()
with tempfile.TemporaryDirectory() as scratch:
    os.chdir(scratch)
    builder = SparkSession.builder.master("local[1]").config("spark.ui.enabled", "false")
    builder = builder.config("spark.driver.extraJavaOptions", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
    if sys.argv[1] == "write":
        write(builder.getOrCreate())
    else:
        check(builder.enableHiveSupport().getOrCreate(), *sys.argv[2:])

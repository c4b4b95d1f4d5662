"""Trains Spark MLlib's boosting, 100 trees of 8 levels: mllib_trees.py TRAIN.parquet TEST.parquet

Prints the seconds from its start to the trained model, and the test AUC.
"""

import os
import sys
import time

from pyspark.ml.classification import GBTClassifier
from pyspark.ml.evaluation import BinaryClassificationEvaluator
from pyspark.ml.feature import VectorAssembler
from pyspark.sql import SparkSession


def main() -> None:
    start, threads = time.perf_counter(), int(os.environ["PEER_THREADS"])
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.driver.memory": "6g", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.master(f"local[{threads}]").config(map=settings).getOrCreate()
    train, test = (spark.read.parquet(path) for path in sys.argv[1:])
    vectors = VectorAssembler(inputCols=train.columns[:-1], outputCol="features")
    boosting = GBTClassifier(labelCol="y", maxIter=100, maxDepth=8, maxBins=255, stepSize=0.1, seed=1)
    model = boosting.fit(vectors.transform(train).select("features", "y").repartition(threads))
    seconds = time.perf_counter() - start
    print(seconds, BinaryClassificationEvaluator(labelCol="y").evaluate(model.transform(vectors.transform(test))))
    spark.stop()


if __name__ == "__main__":
    main()

"""Trains Spark MLlib's perceptron: mllib.py FOLDER ITERATIONS

FOLDER holds train.parquet and t10k.parquet. Prints the test accuracy.
"""

import os
import sys

from pyspark.ml.classification import MultilayerPerceptronClassifier
from pyspark.ml.functions import array_to_vector
from pyspark.sql import SparkSession


def main() -> None:
    folder, iterations = sys.argv[1:]
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", OPENBLAS_NUM_THREADS="1", PYSPARK_PYTHON=sys.executable)
    settings = {"spark.driver.memory": "6g", "spark.ui.enabled": "false"}
    spark = SparkSession.builder.master(f"local[{os.environ['PEER_THREADS']}]").config(map=settings).getOrCreate()
    if "JNI" not in spark._jvm.dev.ludovic.netlib.blas.BLAS.getInstance().getClass().getName():
        sys.exit("Spark found no native BLAS: install OpenBLAS (on Debian, libopenblas0).")
    train, test = (
        spark.read.parquet(f"{folder}/{part}.parquet").select(array_to_vector("pixels").alias("features"), "label")
        for part in ["train", "t10k"]
    )
    perceptron = MultilayerPerceptronClassifier(layers=[784, 256, 128, 10], maxIter=int(iterations), seed=1)
    guesses = perceptron.fit(train).transform(test)
    print(guesses.where("prediction = label").count() / test.count())
    spark.stop()


if __name__ == "__main__":
    main()

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.util.List;
import java.util.zip.GZIPInputStream;
import org.apache.spark.SparkConf;
import org.apache.spark.api.java.JavaRDD;
import org.apache.spark.api.java.JavaSparkContext;
import org.apache.spark.storage.StorageLevel;
import org.deeplearning4j.nn.conf.NeuralNetConfiguration;
import org.deeplearning4j.nn.conf.layers.DenseLayer;
import org.deeplearning4j.nn.conf.layers.OutputLayer;
import org.deeplearning4j.nn.weights.WeightInit;
import org.deeplearning4j.spark.api.RDDTrainingApproach;
import org.deeplearning4j.spark.impl.multilayer.SparkDl4jMultiLayer;
import org.deeplearning4j.spark.impl.paramavg.ParameterAveragingTrainingMaster;
import org.nd4j.evaluation.classification.Evaluation;
import org.nd4j.linalg.activations.Activation;
import org.nd4j.linalg.dataset.DataSet;
import org.nd4j.linalg.factory.Nd4j;
import org.nd4j.linalg.learning.config.Adam;
import org.nd4j.linalg.lossfunctions.LossFunctions;

/** Trains the example MLP on two Spark workers, and prints the test accuracy: Perceptron FOLDER EPOCHS */
public class Perceptron {
    static final int BATCH = 128, PIXELS = 784, CLASSES = 10;

    static byte[] content(String path, int header) throws IOException {
        try (InputStream in = new GZIPInputStream(new FileInputStream(path), 1 << 16)) {
            in.readNBytes(header);
            return in.readAllBytes();
        }
    }

    static DataSet read(String prefix) throws IOException {
        byte[] pixels = content(prefix + "-images-idx3-ubyte.gz", 16), labels = content(prefix + "-labels-idx1-ubyte.gz", 8);
        float[] x = new float[pixels.length], y = new float[labels.length * CLASSES];
        for (int i = 0; i < x.length; i++) x[i] = (pixels[i] & 255) / 255f;
        for (int i = 0; i < labels.length; i++) y[i * CLASSES + labels[i]] = 1;
        return new DataSet(Nd4j.create(x, new int[] {labels.length, PIXELS}), Nd4j.create(y, new int[] {labels.length, CLASSES}));
    }

    public static void main(String[] args) throws IOException {
        SparkConf settings = new SparkConf().setMaster("local[2]").setAppName("perceptron")
            .set("spark.ui.enabled", "false").set("spark.driver.host", "127.0.0.1");
        try (JavaSparkContext spark = new JavaSparkContext(settings)) {
            spark.setLogLevel("WARN");
            var network = new NeuralNetConfiguration.Builder()
                .seed(1).updater(new Adam(0.001)).weightInit(WeightInit.RELU).activation(Activation.RELU).list()
                .layer(new DenseLayer.Builder().nIn(PIXELS).nOut(256).build())
                .layer(new DenseLayer.Builder().nIn(256).nOut(128).build())
                .layer(new OutputLayer.Builder(LossFunctions.LossFunction.MCXENT).activation(Activation.SOFTMAX).nIn(128).nOut(CLASSES).build())
                .build();
            var averaging = new ParameterAveragingTrainingMaster.Builder(2, BATCH)
                .batchSizePerWorker(BATCH).averagingFrequency(50).rddTrainingApproach(RDDTrainingApproach.Direct)
                .storageLevel(StorageLevel.MEMORY_ONLY()).build();
            var trainer = new SparkDl4jMultiLayer(spark, network, averaging);
            List<DataSet> batches = read(args[0] + "/train").batchBy(BATCH);
            // Behind a shuffle, the data is no longer sent along with every task.
            JavaRDD<DataSet> rows = spark.parallelize(batches, 2).repartition(2);
            for (int epoch = 0; epoch < Integer.parseInt(args[1]); epoch++) trainer.fit(rows);

            DataSet test = read(args[0] + "/t10k");
            Evaluation score = new Evaluation();
            score.eval(test.getLabels(), trainer.getNetwork().output(test.getFeatures()));
            System.out.println(score.accuracy());
        }
    }
}

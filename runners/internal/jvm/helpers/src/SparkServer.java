import java.io.File;
import java.io.IOException;
import java.util.Set;
import org.apache.beam.runners.spark.SparkJobServerDriver;
import org.apache.beam.runners.spark.SparkPipelineOptions;
import org.apache.beam.runners.spark.translation.SparkContextFactory;
import org.apache.beam.sdk.options.PipelineOptionsFactory;
import org.apache.spark.SparkContext;

/** Beam's job server with one Spark application for all its jobs. Spark's settings are system properties. */
public final class SparkServer {
  private static final String IF_NO_SLOT = "No worker may have the cores and memory that an executor asks for, "
      + "or executors cannot reach this machine: set spark.driver.host.";

  private static final String REFUSED = "the master does not take the application: check GRADBEAM_SPARK_SECRET, "
      + "and that SPARK_HOME is a Spark of the cluster's version";

  public static void main(String[] args) {
    Launch.serve(() -> {
      String master = System.getProperty("spark.master");
      boolean onYarn = master.equals("yarn");
      if (onYarn) {
        stage(new Yarn());
      }
      SparkContext context = start(master);
      String worker = System.getProperty("gradbeam.worker");
      if (worker != null) {
        context.env().rpcEnv().fileServer().addFile(new File(worker)); // for the executors that lack it
      }
      int slots = Launch.awaitSlots(() -> slots(context), onYarn ? Yarn.IF_NO_SLOT : IF_NO_SLOT);
      context.conf().setIfMissing("spark.default.parallelism", Integer.toString(slots));
      return SparkJobServerDriver.fromParams(args);
    });
  }

  private static void stage(Yarn yarn) throws IOException {
    add("spark.yarn.tags", yarn.tag);
    System.setProperty("spark.yarn.stagingDir", yarn.scratch.toString());
    if (Yarn.KEYTAB != null) { // Spark logs in anew for its tokens. A client sends no keytab
      System.setProperty("spark.kerberos.keytab", Yarn.KEYTAB);
      System.setProperty("spark.kerberos.principal", Yarn.PRINCIPAL);
    }
    for (File file : Yarn.files("gradbeam.carried")) {
      add("spark.yarn.dist.jars", yarn.stage(file)); // behind Spark's own, whose Jackson must win
    }
    if (Set.of("spark.yarn.archive", "spark.yarn.jars").stream().noneMatch(System.getProperties()::containsKey)) {
      System.setProperty("spark.yarn.archive", yarn.stageArchive("spark.zip", Yarn.files("gradbeam.engine")));
    }
  }

  private static void add(String list, String item) {
    String old = System.getProperty(list, "");
    System.setProperty(list, old.isEmpty() ? item : old + "," + item);
  }

  @SuppressWarnings("deprecation") // a provided context would have to be asked for by each job
  private static SparkContext start(String master) throws Launch.Trouble {
    System.setProperty(SparkContextFactory.TEST_REUSE_SPARK_CONTEXT, "true");
    SparkPipelineOptions options = PipelineOptionsFactory.as(SparkPipelineOptions.class);
    options.setSparkMaster(master);
    options.setAppName(System.getProperty("spark.app.name", "gradbeam"));
    try {
      return SparkContextFactory.getSparkContext(options).sc();
    } catch (RuntimeException e) { // a context that its master ignores stops itself, and trips over that
      if (master.startsWith("spark://")) {
        throw new Launch.Trouble(REFUSED + " (" + e.toString().lines().findFirst().orElse("") + ")", e);
      }
      throw e;
    }
  }

  private static int slots(SparkContext context) throws Launch.Trouble {
    if (context.isStopped()) {
      throw new Launch.Trouble(context.master().startsWith("spark://") ? REFUSED : "the application ended before it had an executor", null);
    }
    return context.maxNumConcurrentTasks(context.resourceProfileManager().defaultResourceProfile());
  }
}

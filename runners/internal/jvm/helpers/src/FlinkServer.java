import java.io.File;
import java.util.ArrayList;
import java.util.List;
import java.util.concurrent.TimeUnit;
import org.apache.beam.runners.flink.FlinkJobServerDriver;
import org.apache.flink.client.deployment.ClusterClientFactory;
import org.apache.flink.client.deployment.DefaultClusterClientServiceLoader;
import org.apache.flink.client.program.rest.RestClusterClient;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.GlobalConfiguration;
import org.apache.flink.configuration.MemorySize;
import org.apache.flink.configuration.SecurityOptions;
import org.apache.hadoop.util.ShutdownHookManager;

/** Beam's job server for a Flink cluster. Where no master is named, it starts a session on YARN. */
public final class FlinkServer {
  public static void main(String[] args) {
    Launch.serve(() -> {
      List<String> all = new ArrayList<>(List.of(args));
      if (all.stream().noneMatch(arg -> arg.startsWith("--flink-master="))) {
        all.add("--flink-master=" + Session.start());
      }
      return FlinkJobServerDriver.fromParams(all.toArray(new String[0]));
    });
  }

  /** Is a class of its own since it needs Hadoop's. */
  private static final class Session {
    private static final String DIR = System.getProperty("java.io.tmpdir");
    private static final String SITE = System.getProperty("gradbeam.site");

    /** Returns the address of the session's REST port. */
    static String start() throws Exception {
      Yarn yarn = new Yarn();
      Configuration session = configure(yarn);
      ClusterClientFactory<?> factory = new DefaultClusterClientServiceLoader().getClusterClientFactory(session);
      factory.createClusterDescriptor(session).deploySessionCluster(factory.getClusterSpecification(session));

      Configuration own = GlobalConfiguration.loadConfiguration(DIR);
      String host = session.getString("rest.address", null);
      String port = session.getString("rest.port", null);
      own.setString("rest.address", host);
      own.setString("rest.port", port);
      RestClusterClient<String> client = new RestClusterClient<>(own, yarn.tag);
      ShutdownHookManager.get().addShutdownHook(client::shutDownCluster, Yarn.HOOK_PRIORITY + 1, 8, TimeUnit.SECONDS);
      Launch.awaitSlots(() -> client.getClusterOverview().get().getNumSlotsTotal(), Yarn.IF_NO_SLOT);
      return host + ":" + port;
    }

    /** Lays the driver's settings over the installation's. */
    private static Configuration configure(Yarn yarn) throws Exception {
      Configuration session = GlobalConfiguration.loadConfiguration(SITE);
      session.keySet().stream().filter(key -> key.startsWith("security.ssl.")).forEach(session::removeKey);
      session.addAll(GlobalConfiguration.loadConfiguration(DIR));
      session.setString("$internal.deployment.config-dir", SITE); // for the settings of its logs
      session.setString("yarn.tags", yarn.tag);
      session.setString("yarn.staging-directory", yarn.scratch.toString());
      // Flink would get tokens with a keytab only by sending it to the cluster.
      session.setString("security.delegation.tokens.enabled", "false");
      yarn.obtainTokens(session.getOptional(SecurityOptions.KERBEROS_HADOOP_FILESYSTEMS_TO_ACCESS).orElse(List.of()));
      ship(session, yarn);
      makeRoomForTheWorker(session);
      return session;
    }

    private static void ship(Configuration session, Yarn yarn) throws Exception {
      List<String> shipped = new ArrayList<>(List.of(DIR + "/key.p12"));
      session.setString("security.ssl.keystore", "key.p12");
      session.setString("security.ssl.truststore", "key.p12");
      for (File file : Yarn.files("gradbeam.carried")) {
        shipped.add(yarn.stage(file));
      }
      for (File file : Yarn.files("gradbeam.engine")) {
        if (file.getName().startsWith("flink-dist")) {
          session.setString("yarn.flink-dist-jar", yarn.stage(file));
        } else if (!file.getName().matches("flink-(table|cep|csv|json|scala|connector).*")) { // which Beam does not use
          shipped.add(yarn.stage(file));
        }
      }
      session.setString("yarn.ship-files", String.join(";", shipped));
    }

    /** Flink leaves alone what it is told is the JVM's overhead. */
    private static void makeRoomForTheWorker(Configuration session) {
      int worker = Integer.getInteger("gradbeam.worker.memory");
      int flink = MemorySize.parse(session.getString("taskmanager.memory.process.size", "1728m")).getMebiBytes();
      String overhead = Math.max(192, flink / 10) + worker + "m";
      session.setString("taskmanager.memory.process.size", flink + worker + "m");
      session.setString("taskmanager.memory.jvm-overhead.min", overhead);
      session.setString("taskmanager.memory.jvm-overhead.max", overhead);
    }
  }
}

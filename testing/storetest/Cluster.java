import java.io.BufferedReader;
import java.io.File;
import java.io.FileOutputStream;
import java.io.InputStreamReader;
import java.nio.file.Files;
import java.util.Properties;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.MiniDFSCluster;
import org.apache.hadoop.hdfs.MiniDFSNNTopology;
import org.apache.hadoop.minikdc.MiniKdc;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Runs HDFS in the folder args[0], with Kerberos if args[1] is "true", and writes a client's settings
 * there. It is on loopback unless args[2] names a host. It takes one command a line, answers
 * "done COMMAND", and ends when its input does, so it never outlives the test.
 */
public class Cluster {
  static final String SERVICE = "minicluster";

  static String host = "localhost";

  public static void main(String[] args) {
    host = args[2].isEmpty() ? host : args[2];
    try {
      run(new File(args[0]), Boolean.parseBoolean(args[1]));
    } catch (Throwable e) {
      e.printStackTrace();
    }
    Runtime.getRuntime().halt(0);
  }

  static void run(File dir, boolean kerberos) throws Exception {
    Configuration server = new HdfsConfiguration();
    Configuration client = new Configuration(false);
    server.setInt("dfs.blocksize", 1 << 20);
    server.set("dfs.datanode.hostname", "127.0.0.1");
    boolean networked = !host.equals("localhost");
    if (networked) {
      server.set("dfs.namenode.rpc-bind-host", "0.0.0.0");
      server.set("dfs.datanode.address", "0.0.0.0:0");
      server.set("dfs.datanode.http.address", "127.0.0.1:0");
      server.set("dfs.datanode.ipc.address", "127.0.0.1:0");
      server.set("dfs.datanode.hostname", host);
      client.setBoolean("dfs.client.use.datanode.hostname", true);
    }
    if (kerberos) {
      secure(dir, server, client);
    }
    MiniDFSNNTopology.NSConf namenodes =
        new MiniDFSNNTopology.NSConf(SERVICE)
            .addNN(new MiniDFSNNTopology.NNConf("nn0"))
            .addNN(new MiniDFSNNTopology.NNConf("nn1"));
    MiniDFSCluster cluster =
        new MiniDFSCluster.Builder(server, new File(dir, "data"))
            .nnTopology(new MiniDFSNNTopology().addNameservice(namenodes))
            .numDataNodes(3)
            .checkDataNodeAddrConfig(networked)
            .checkDataNodeHostConfig(networked)
            .build();
    cluster.transitionToActive(0);
    FileSystem files = cluster.getFileSystem(0);
    for (Path folder : new Path[] {new Path("/test"), new Path("/user/tester")}) {
      files.mkdirs(folder);
      files.setOwner(folder, "tester", null);
    }
    describe(cluster, client, new File(dir, "hdfs-site.xml"));
    System.out.println("done start");
    obey(cluster);
  }

  static void obey(MiniDFSCluster cluster) throws Exception {
    BufferedReader commands = new BufferedReader(new InputStreamReader(System.in));
    int active = 0;
    for (String command; (command = commands.readLine()) != null; ) {
      switch (command) {
        case "kill-datanode" -> cluster.stopDataNode(0);
        case "fail-over" -> {
          cluster.transitionToStandby(active);
          active = 1 - active;
          cluster.transitionToActive(active);
        }
        default -> throw new IllegalArgumentException(command);
      }
      System.out.println("done " + command);
    }
  }

  static void describe(MiniDFSCluster cluster, Configuration client, File file) throws Exception {
    client.set("fs.defaultFS", "hdfs://" + SERVICE);
    client.set("dfs.nameservices", SERVICE);
    client.set("dfs.ha.namenodes." + SERVICE, "nn0,nn1");
    client.set(
        "dfs.client.failover.proxy.provider." + SERVICE,
        "org.apache.hadoop.hdfs.server.namenode.ha.ConfiguredFailoverProxyProvider");
    for (int i = 0; i < 2; i++) {
      client.set(
          "dfs.namenode.rpc-address." + SERVICE + ".nn" + i,
          host + ":" + cluster.getNameNodePort(i));
    }
    try (FileOutputStream out = new FileOutputStream(file)) {
      client.writeXml(out);
    }
  }

  static void secure(File dir, Configuration server, Configuration client) throws Exception {
    Properties realm = MiniKdc.createConf();
    realm.setProperty(MiniKdc.KDC_BIND_ADDRESS, host);
    MiniKdc kdc = new MiniKdc(realm, dir);
    kdc.start();
    String settings = Files.readString(kdc.getKrb5conf().toPath()).replace("localhost", host);
    Files.writeString(kdc.getKrb5conf().toPath(), settings);
    Files.writeString(new File(dir, "krb5.conf").toPath(), settings);
    kdc.createPrincipal(new File(dir, "tester.keytab"), "tester");
    File keytab = new File(dir, "hdfs.keytab");
    kdc.createPrincipal(keytab, "hdfs/localhost", "HTTP/localhost", "yarn/" + host);

    String principal = "hdfs/localhost@" + kdc.getRealm();
    for (Configuration both : new Configuration[] {server, client}) {
      both.set("hadoop.security.authentication", "kerberos");
      both.set("dfs.namenode.kerberos.principal", principal);
    }
    server.set("dfs.namenode.keytab.file", keytab.getPath());
    server.set("dfs.datanode.kerberos.principal", principal);
    server.set("dfs.datanode.keytab.file", keytab.getPath());
    server.set("dfs.web.authentication.kerberos.principal", "HTTP/localhost@" + kdc.getRealm());
    server.set("dfs.namenode.delegation.token.renew-interval", System.getProperty("token.life"));
    server.setBoolean("dfs.block.access.token.enable", true);
    server.setBoolean("ignore.secure.ports.for.testing", true);
    UserGroupInformation.setConfiguration(server);
  }
}

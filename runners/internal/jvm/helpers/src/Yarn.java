import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.file.Files;
import java.security.PrivilegedExceptionAction;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.EnumSet;
import java.util.List;
import java.util.Set;
import java.util.UUID;
import java.util.zip.CRC32;
import java.util.zip.CheckedInputStream;
import java.util.zip.ZipEntry;
import java.util.zip.ZipOutputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.util.ShutdownHookManager;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.client.api.YarnClient;
import org.apache.hadoop.yarn.client.util.YarnClientUtils;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Stages the files of one YARN application, and sees to it that nothing of it outlives this JVM. */
final class Yarn {
  static final String IF_NO_SLOT = "The queue may be full, or no node may have room for a container.";

  /** Hooks of a higher priority run first: the engine's, then this class's, then the one that closes file systems. */
  static final int HOOK_PRIORITY = FileSystem.SHUTDOWN_HOOK_PRIORITY + 1;

  /** Both are null where the user has run kinit. */
  static final String KEYTAB = System.getProperty("gradbeam.keytab");
  static final String PRINCIPAL = System.getProperty("gradbeam.principal");

  private static final EnumSet<YarnApplicationState> UNFINISHED = EnumSet.complementOf(
      EnumSet.of(YarnApplicationState.FINISHED, YarnApplicationState.FAILED, YarnApplicationState.KILLED));

  /** Marks the application, whose id the engine may never get to tell. */
  final String tag = "gradbeam-" + UUID.randomUUID();

  /** Is for what belongs to this application alone, secrets included. */
  final Path scratch;

  private final YarnConfiguration conf = new YarnConfiguration();
  private final YarnClient client;
  private final FileSystem store;
  private final Path shelf;

  Yarn() throws Exception {
    logIn();
    client = connect();
    store = FileSystem.get(conf);
    shelf = new Path(store.getHomeDirectory(), ".gradbeam");
    scratch = new Path(shelf, tag);
    ShutdownHookManager.get().addShutdownHook(this::leave, HOOK_PRIORITY);
    try {
      store.mkdirs(shelf, new FsPermission("700"));
      store.mkdirs(scratch, new FsPermission("700"));
    } catch (IOException e) {
      throw new Launch.Trouble("cannot make " + shelf + " for the application's files: ask for a home folder there", e);
    }
    Thread watcher = new Thread(this::watch, "gradbeam-yarn");
    watcher.setDaemon(true);
    watcher.start();
  }

  /** The keytab stays on this machine. Containers get delegation tokens, which YARN renews. */
  private void logIn() throws Exception {
    UserGroupInformation.setConfiguration(conf);
    if (!UserGroupInformation.isSecurityEnabled()) {
      return;
    }
    if (KEYTAB != null) {
      UserGroupInformation.loginUserFromKeytab(PRINCIPAL, KEYTAB);
    } else if (!UserGroupInformation.getCurrentUser().hasKerberosCredentials()) {
      throw new Launch.Trouble("no Kerberos login: run kinit, or set KRB5_CLIENT_KTNAME to a keytab", null);
    }
  }

  /** Gets the tokens for the default file system and the named ones, for an engine that passes on those of its user. */
  void obtainTokens(List<String> others) throws IOException {
    if (UserGroupInformation.isSecurityEnabled()) {
      Credentials tokens = new Credentials();
      String renewer = YarnClientUtils.getRmPrincipal(conf);
      store.addDelegationTokens(renewer, tokens);
      for (String other : others) {
        new Path(other).getFileSystem(conf).addDelegationTokens(renewer, tokens);
      }
      UserGroupInformation.getCurrentUser().addCredentials(tokens);
    }
  }

  /** Hadoop would try a wrong address for a quarter of an hour. */
  private YarnClient connect() throws Exception {
    YarnClient client = YarnClient.createYarnClient();
    YarnConfiguration impatient = new YarnConfiguration(conf);
    impatient.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_MAX_WAIT_MS, 10_000);
    impatient.setLong(YarnConfiguration.RESOURCEMANAGER_CONNECT_RETRY_INTERVAL_MS, 1000);
    impatient.setInt("ipc.client.connect.max.retries", 0);
    impatient.setInt("ipc.client.connect.max.retries.on.timeouts", 0);
    impatient.setBoolean(YarnConfiguration.TIMELINE_SERVICE_ENABLED, false);
    client.init(impatient);
    client.start();
    try {
      client.getYarnClusterMetrics();
      return client;
    } catch (IOException e) {
      throw new Launch.Trouble("YARN's ResourceManager cannot be used: check yarn-site.xml in HADOOP_CONF_DIR (" + e.getMessage() + ")", e);
    }
  }

  /** The files in a system property, where a path may end in a star as on a class path. */
  static List<File> files(String property) {
    List<File> files = new ArrayList<>();
    for (String path : System.getProperty(property).split(File.pathSeparator)) {
      File file = new File(path);
      File[] found = path.endsWith("*") ? file.getParentFile().listFiles((dir, name) -> name.endsWith(".jar")) : new File[] {file};
      Arrays.sort(found);
      files.addAll(List.of(found));
    }
    return files;
  }

  /** Puts a file on the store, unless it is there, and returns its address. */
  String stage(File file) throws IOException {
    return stage(file.getName(), List.of(file), out -> Files.copy(file.toPath(), out));
  }

  /** Does the same for an archive of files. */
  String stageArchive(String name, List<File> files) throws IOException {
    return stage(name, files, out -> {
      ZipOutputStream zip = new ZipOutputStream(out);
      zip.setLevel(0);
      for (File file : files) {
        zip.putNextEntry(new ZipEntry(file.getName()));
        Files.copy(file.toPath(), zip);
      }
      zip.finish();
    });
  }

  private interface Content {
    void writeTo(OutputStream out) throws IOException;
  }

  /** A staged file is never touched again: nodes know their cached copy by its time. */
  private String stage(String name, List<File> sources, Content content) throws IOException {
    Path target = new Path(shelf, checksum(sources) + "/" + name);
    if (!store.exists(target)) {
      if (sources.stream().mapToLong(File::length).sum() > 10_000_000) {
        Launch.notice("Staging " + target + ". This happens once.");
      }
      Path draft = new Path(scratch, name);
      try (OutputStream out = store.create(draft)) {
        content.writeTo(out);
      }
      store.mkdirs(target.getParent());
      if (!store.rename(draft, target) && !store.exists(target)) {
        throw new IOException("cannot write " + target);
      }
    }
    return target.toString();
  }

  private static String checksum(List<File> files) throws IOException {
    CRC32 sum = new CRC32();
    long size = 0;
    for (File file : files) {
      try (InputStream in = new CheckedInputStream(Files.newInputStream(file.toPath()), sum)) {
        size += in.transferTo(OutputStream.nullOutputStream());
      }
    }
    return String.format("%08x-%d", sum.getValue(), size);
  }

  private List<ApplicationReport> unfinished(YarnClient client) throws IOException, YarnException {
    return client.getApplications(null, UNFINISHED, Set.of(tag));
  }

  /** Names the application, and says once why it waits. */
  private void watch() {
    try {
      for (int looks = 0; looks <= 45; Thread.sleep(1000)) {
        for (ApplicationReport report : unfinished(client)) {
          if (looks++ == 0) {
            Launch.notice("YARN application: " + report.getApplicationId() + ", in the queue " + report.getQueue());
          } else if (report.getYarnApplicationState() == YarnApplicationState.RUNNING) {
            return;
          } else if (looks > 45) {
            Launch.notice("Still waiting for YARN. " + report.getDiagnostics().replaceAll("\\s+", " "));
          }
        }
      }
    } catch (IOException | YarnException | InterruptedException e) {
      e.printStackTrace(); // the engine meets the same trouble, and reports it
    }
  }

  /** Logs in anew: the first login may have expired, and holds tokens that end with the application. */
  private void leave() {
    try {
      UserGroupInformation user = !UserGroupInformation.isSecurityEnabled() ? UserGroupInformation.getCurrentUser()
          : KEYTAB != null ? UserGroupInformation.loginUserFromKeytabAndReturnUGI(PRINCIPAL, KEYTAB)
          : UserGroupInformation.getUGIFromTicketCache(System.getenv("KRB5CCNAME"), null);
      user.doAs((PrivilegedExceptionAction<Void>) () -> {
        try {
          end(connect());
        } finally {
          FileSystem.newInstance(conf).delete(scratch, true);
        }
        return null;
      });
    } catch (Exception e) {
      Launch.notice("warning: the YARN application with the tag " + tag + " may be left, and " + scratch + ": " + e);
    }
  }

  /** Gives an application that is ending a moment, so that YARN lists it as finished. */
  private void end(YarnClient client) throws Exception {
    for (int looks = 0; looks < 25; looks++) {
      if (unfinished(client).stream().noneMatch(report -> report.getYarnApplicationState() == YarnApplicationState.RUNNING)) {
        break;
      }
      Thread.sleep(200);
    }
    for (ApplicationReport report : unfinished(client)) {
      client.killApplication(report.getApplicationId());
    }
  }
}

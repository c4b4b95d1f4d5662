package org.apache.beam.runners.fnexecution.environment;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.math.BigInteger;
import java.nio.channels.Channels;
import java.nio.file.FileAlreadyExistsException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.nio.file.attribute.FileTime;
import java.nio.file.attribute.PosixFilePermission;
import java.nio.file.attribute.PosixFilePermissions;
import java.security.DigestInputStream;
import java.security.MessageDigest;
import java.time.Duration;
import java.time.Instant;
import java.util.Map;
import java.util.Set;
import java.util.zip.ZipInputStream;
import org.apache.spark.SparkEnv;

/** Unpacks the worker that a job carries, once on each machine. It is known by its SHA-256. */
final class CarriedWorker {
  private static final Set<PosixFilePermission> PRIVATE = PosixFilePermissions.fromString("rwx------");
  private static final Duration KEPT = Duration.ofDays(7);

  /** Returns the path of a program that was built for the given GOARCH. */
  static synchronized String install(String sum, String arch) throws Exception {
    String here = Map.of("aarch64", "arm64", "x86_64", "amd64").getOrDefault(System.getProperty("os.arch"), System.getProperty("os.arch"));
    if (!here.equals(arch)) {
      throw new IOException("the worker is built for " + arch + ", and this machine is " + here + " [gradbeam:unfit-worker]");
    }
    // The temporary folder may be mounted so that nothing in it runs.
    for (String property : new String[] {"java.io.tmpdir", "user.dir", "user.home"}) {
      Path shelf = shelf(Path.of(System.getProperty(property)));
      if (shelf != null) {
        Path program = shelf.resolve("gradbeam-" + sum);
        if (!Files.exists(program)) {
          unpack(sum, program);
        }
        Files.setLastModifiedTime(program, FileTime.from(Instant.now()));
        return program.toAbsolutePath().toString();
      }
    }
    throw new IOException("no folder of this machine lets the worker be written and run: install it, and set the engine option worker_command");
  }

  /** Returns a folder below parent in which only this user can put programs, and they run. Otherwise null. */
  private static Path shelf(Path parent) {
    Path shelf = parent.resolve("gradbeam-workers-" + System.getProperty("user.name"));
    try {
      try {
        Files.createDirectory(shelf, PosixFilePermissions.asFileAttribute(PRIVATE));
      } catch (FileAlreadyExistsException e) {
        // from an earlier job, if the checks below pass
      }
      Path probe = Files.createTempFile(shelf, "probe", "", PosixFilePermissions.asFileAttribute(PRIVATE));
      boolean usable = Files.isExecutable(probe)
          && Files.getOwner(probe).equals(Files.getOwner(shelf, LinkOption.NOFOLLOW_LINKS))
          && Files.getPosixFilePermissions(shelf, LinkOption.NOFOLLOW_LINKS).equals(PRIVATE);
      Files.delete(probe);
      return usable ? shelf : null;
    } catch (IOException e) {
      return null;
    }
  }

  private static void unpack(String sum, Path program) throws Exception {
    for (File old : program.getParent().toFile().listFiles()) {
      if (Instant.ofEpochMilli(old.lastModified()).plus(KEPT).isBefore(Instant.now())) {
        old.delete();
      }
    }
    Path draft = Files.createTempFile(program.getParent(), "draft", "");
    MessageDigest digest = MessageDigest.getInstance("SHA-256");
    try (InputStream in = new DigestInputStream(open(sum), digest)) {
      Files.copy(in, draft, StandardCopyOption.REPLACE_EXISTING);
      if (!new BigInteger(1, digest.digest()).equals(new BigInteger(sum, 16))) {
        throw new IOException("the worker arrived damaged: delete gradbeam/cargo in the driver's cache folder");
      }
      Files.setPosixFilePermissions(draft, PRIVATE);
      Files.move(draft, program, StandardCopyOption.ATOMIC_MOVE);
    } finally {
      Files.deleteIfExists(draft);
    }
  }

  private static InputStream open(String sum) throws IOException {
    ClassLoader loader = Thread.currentThread().getContextClassLoader(); // the job's, whereas this class may serve many
    InputStream carried = loader.getResourceAsStream("gradbeam/" + sum);
    if (carried != null) {
      return carried;
    }
    if (loader.getResource("org/apache/beam/runners/spark/SparkRunner.class") != null) {
      return SparkDriver.open("worker-" + sum + ".jar");
    }
    throw new IOException("the worker is not on this machine [gradbeam:absent-worker]");
  }

  /** Is a class of its own since it needs Spark's. */
  private static final class SparkDriver {
    static InputStream open(String name) throws IOException {
      SparkEnv env = SparkEnv.get();
      String address = env.conf().get("spark.driver.host") + ":" + env.conf().get("spark.driver.port");
      ZipInputStream jar = new ZipInputStream(Channels.newInputStream(env.rpcEnv().openChannel("spark://" + address + "/files/" + name)));
      jar.getNextEntry();
      return jar;
    }
  }
}

package gradbeam;

import java.io.IOException;
import java.io.Serializable;
import java.lang.reflect.Field;
import java.net.JarURLConnection;
import java.net.URL;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardCopyOption;
import java.time.Duration;
import java.util.Arrays;
import java.util.jar.JarFile;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.runtime.execution.SuppressRestartsException;
import org.apache.flink.util.FlinkUserCodeClassLoader;
import org.apache.flink.util.FlinkUserCodeClassLoaders;
import org.apache.flink.util.FlinkUserCodeClassLoaders.SafetyNetWrapperClassLoader;
import org.apache.flink.util.InstantiationUtil;
import org.slf4j.LoggerFactory;

/**
 * Lets a Flink process keep Beam from one job to the next. Flink itself takes a job's jars anew, and loads their classes anew.
 *
 * <p>Each job has this class in a small jar. The job's settings name it, and its other parts are wrapped in it, so a
 * process initializes it before it meets any of Beam's. It then does two things, and the job runs even if they fail:
 *
 * <ul>
 *   <li>It copies Beam's jar to where its own jar's Class-Path points, beside the folders of Flink's jobs. Later jobs need not bring it.
 *   <li>It has the job take Beam's classes from a loader that all such jobs share, and no others see.
 * </ul>
 */
public final class ResidentBeam implements Serializable {
  /** Java reads this when it meets the class in a stream, which is what initializes it. */
  private static final long serialVersionUID = 1;

  /** How long the shared loader waits for another job. */
  private static final Duration LINGERING = Duration.ofMinutes(30);

  static {
    try {
      if (ResidentBeam.class.getClassLoader() instanceof FlinkUserCodeClassLoader) {
        settle((FlinkUserCodeClassLoader) ResidentBeam.class.getClassLoader(), Thread.currentThread().getContextClassLoader());
      }
    } catch (Exception | LinkageError e) {
      LoggerFactory.getLogger(ResidentBeam.class).warn("Beam cannot be kept for later jobs.", e);
    }
  }

  private final byte[] wrapped;

  public ResidentBeam(Object value) throws IOException {
    wrapped = InstantiationUtil.serializeObject(value);
  }

  private Object readResolve() throws IOException, ClassNotFoundException {
    return InstantiationUtil.deserializeObject(wrapped, Thread.currentThread().getContextClassLoader());
  }

  /** Own is the loader of the job's jars, and job the one that Flink hands out for it. */
  private static void settle(FlinkUserCodeClassLoader own, ClassLoader job) throws Exception {
    Path hook = jarOf(own.getResource("gradbeam/ResidentBeam.class"));
    Path kept;
    try (JarFile jar = new JarFile(hook.toFile())) {
      kept = hook.resolveSibling(jar.getManifest().getMainAttributes().getValue("Class-Path")).normalize();
    }
    URL found = own.getResource("org/apache/beam/sdk/Pipeline.class");
    if (found == null) { // a restart would not bring it, but the driver will
      replace(job, own, FlinkUserCodeClassLoaders.parentFirst(own.getURLs(), own.getParent(), absent -> {
        throw new SuppressRestartsException(absent);
      }, false));
      return;
    }
    Path beam = jarOf(found);
    if (beam.getParent().equals(hook.getParent())) {
      copy(beam, kept);
    } else if (!beam.equals(kept)) {
      return; // the cluster has Beam installed
    }
    replace(job, own, loader("parent-first", shared(kept, own.getParent()), own.getURLs()));
  }

  /** Puts another loader behind job, unless that would give it two copies of a class. */
  private static void replace(ClassLoader job, FlinkUserCodeClassLoader own, ClassLoader other) throws Exception {
    boolean begun = Arrays.stream(own.getDefinedPackages()).anyMatch(p -> p.getName().startsWith("org.apache.beam."));
    if (job instanceof SafetyNetWrapperClassLoader && !begun) {
      Field inner = SafetyNetWrapperClassLoader.class.getDeclaredField("inner");
      inner.setAccessible(true);
      inner.set(job, other);
      own.close();
    }
  }

  private static Path jarOf(URL resource) throws Exception {
    return Path.of(((JarURLConnection) resource.openConnection()).getJarFileURL().toURI());
  }

  private static void copy(Path from, Path to) throws IOException {
    Path draft = Files.createTempFile(from.getParent(), "gradbeam", ""); // goes with the job, whatever happens
    Files.copy(from, draft, StandardCopyOption.REPLACE_EXISTING);
    Files.move(draft, to, StandardCopyOption.ATOMIC_MOVE);
  }

  /** Jobs have no class in common to hold the loader, so a sleeping thread does, which has the jar's name. */
  private static ClassLoader shared(Path jar, ClassLoader parent) throws IOException {
    String name = jar.getFileName().toString().intern();
    synchronized (name) {
      for (Thread keeper : Thread.getAllStackTraces().keySet()) {
        if (keeper.getName().equals(name)) {
          keeper.interrupt();
          return keeper.getContextClassLoader();
        }
      }
      Thread keeper = new Thread(null, ResidentBeam::linger, name, 0, false);
      keeper.setContextClassLoader(loader("child-first", parent, jar.toUri().toURL()));
      keeper.setDaemon(true);
      keeper.start();
      return keeper.getContextClassLoader();
    }
  }

  private static void linger() {
    while (true) {
      try {
        Thread.sleep(LINGERING.toMillis());
        return;
      } catch (InterruptedException e) {
        // another job has come
      }
    }
  }

  private static ClassLoader loader(String order, ClassLoader parent, URL... jars) {
    Configuration settings = new Configuration();
    settings.set(CoreOptions.CLASSLOADER_RESOLVE_ORDER, order);
    settings.set(CoreOptions.CHECK_LEAKED_CLASSLOADER, false);
    return FlinkUserCodeClassLoaders.create(jars, parent, settings);
  }
}

import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.concurrent.Callable;
import org.apache.beam.sdk.io.FileSystems;
import org.apache.beam.sdk.options.PipelineOptionsFactory;

/** What the job servers for clusters have in common. They start to listen once their cluster is ready. */
final class Launch {
  /** How many slots have been asked for, or 0 for all that there are. */
  private static final int WANTED = Integer.getInteger("gradbeam.slots", 0);

  private static final long SETTLED = Duration.ofSeconds(2).toNanos();
  private static final long PATIENCE = Duration.ofSeconds(45).toNanos();

  /** Runs the server that start gives. If that fails, the last line of output says why. */
  static void serve(Callable<Runnable> start) {
    try {
      FileSystems.setDefaultPipelineOptions(PipelineOptionsFactory.create());
      start.call().run();
    } catch (Throwable e) {
      e.printStackTrace();
      while (!(e instanceof Trouble) && e.getCause() != null) {
        e = e.getCause();
      }
      System.out.println("Error: gradbeam: " + (e instanceof Trouble ? e.getMessage() : e.toString()).replaceAll("\\s+", " "));
      System.exit(1);
    }
  }

  /** A failure whose message names the remedy. */
  static final class Trouble extends Exception {
    Trouble(String message, Throwable cause) {
      super(message, cause);
    }
  }

  /** Has the driver show a line to its user. */
  static void notice(String text) {
    System.out.println("gradbeam: " + text);
  }

  /** Waits until all slots have come, or no more seem to, and leaves their number for the driver. */
  static int awaitSlots(Callable<Integer> count, String ifNone) throws Exception {
    long began = System.nanoTime();
    boolean told = false;
    int slots;
    while ((slots = count.call()) == 0) {
      if (!told && System.nanoTime() - began > PATIENCE) {
        notice("Still waiting for a first slot. " + ifNone);
        told = true;
      }
      Thread.sleep(100);
    }
    // A cluster starts all its processes at once, so the slower the first, the wider their spread.
    long changed = System.nanoTime();
    long quiet = WANTED > 0 ? PATIENCE : Math.min(Math.max(SETTLED, (changed - began) / 3), PATIENCE);
    while ((WANTED == 0 || slots < WANTED) && System.nanoTime() - changed < quiet) {
      Thread.sleep(100);
      int now = count.call();
      if (now > slots) {
        slots = now;
        changed = System.nanoTime();
      }
    }
    if (slots < WANTED) {
      notice("warning: the cluster has given " + slots + " of " + WANTED + " slots so far");
    }
    Files.writeString(Path.of(System.getProperty("java.io.tmpdir"), "slots"), Integer.toString(slots));
    return slots;
  }
}

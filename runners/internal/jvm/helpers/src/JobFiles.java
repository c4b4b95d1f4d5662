import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.apache.beam.sdk.util.construction.resources.PipelineResourcesDetector;

/**
 * Tells Beam's job server what to send to Flink with a job: the jars that the driver has listed in
 * the temporary folder, or else only the one that holds this class. Beam would send its whole class path.
 */
public class JobFiles implements PipelineResourcesDetector, PipelineResourcesDetector.Factory {
  public static JobFiles create() {
    return new JobFiles();
  }

  @Override
  public PipelineResourcesDetector getPipelineResourcesDetector() {
    return this;
  }

  @Override
  public List<String> detect(ClassLoader loader) {
    Path list = Path.of(System.getProperty("java.io.tmpdir"), "job-files");
    try {
      return Files.exists(list) ? Files.readAllLines(list) : List.of(System.getProperty("gradbeam.jar"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}

package org.apache.beam.runners.fnexecution.control;

import java.io.Serializable;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ScheduledThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import java.util.function.Predicate;
import org.apache.beam.runners.fnexecution.provisioning.JobInfo;
import org.apache.beam.sdk.fn.server.EventLoops;
import org.apache.beam.sdk.function.ThrowingFunction;
import org.apache.beam.sdk.options.PortablePipelineOptions;
import org.apache.beam.sdk.transforms.SerializableFunction;
import org.apache.beam.sdk.util.construction.PipelineOptionsTranslation;
import org.apache.beam.sdk.util.construction.graph.ExecutableStage;
import org.slf4j.LoggerFactory;

/**
 * Takes the place of Beam's class of this name, which stops a job's worker after every stage unless
 * Beam is installed in Flink. This one keeps it until it has been idle for a while, or {@link #closeJob}.
 */
public class ReferenceCountingExecutableStageContextFactory implements ExecutableStageContext.Factory {
  public interface Creator extends ThrowingFunction<JobInfo, ExecutableStageContext>, Serializable {}

  /** Has a context for each job, and is the lock on their counts. */
  private static final Map<String, Shared> OPEN = new HashMap<>();

  /** Is held while contexts close, so that closeJob waits for the timer. */
  private static final Object CLOSING = new Object();

  private static final ScheduledThreadPoolExecutor TIMER = new ScheduledThreadPoolExecutor(1, EventLoops.threads("gradbeam-idle"));

  static {
    TIMER.setKeepAliveTime(1, TimeUnit.SECONDS);
    TIMER.allowCoreThreadTimeOut(true); // its thread would keep these classes in memory
  }

  private final Creator creator;

  private ReferenceCountingExecutableStageContextFactory(Creator creator) {
    this.creator = creator;
  }

  public static ReferenceCountingExecutableStageContextFactory create(Creator creator, SerializableFunction<Object, Boolean> unused) {
    return new ReferenceCountingExecutableStageContextFactory(creator);
  }

  @Override
  public ExecutableStageContext get(JobInfo job) {
    synchronized (OPEN) {
      Shared shared = OPEN.computeIfAbsent(job.jobId(), id -> open(job));
      shared.taken++;
      return shared;
    }
  }

  private Shared open(JobInfo job) {
    PortablePipelineOptions options = PipelineOptionsTranslation.fromProto(job.pipelineOptions()).as(PortablePipelineOptions.class);
    try {
      return new Shared(creator.apply(job), options.getEnvironmentCacheMillis());
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  /** Stops the workers of the job that has this class loader and, unless other jobs need them, the threads that served those. */
  public static void closeJob(ClassLoader job) {
    synchronized (CLOSING) {
      closeIf(shared -> shared.job == job);
      synchronized (OPEN) {
        if (OPEN.isEmpty()) {
          EventLoops.stop();
        }
      }
    }
  }

  private static void closeIf(Predicate<Shared> due) {
    synchronized (CLOSING) {
      List<Shared> closing = new ArrayList<>();
      synchronized (OPEN) {
        OPEN.values().stream().filter(due).forEach(closing::add);
        OPEN.values().removeAll(closing);
      }
      for (Shared shared : closing) {
        try {
          shared.context.close();
        } catch (Exception e) {
          LoggerFactory.getLogger(Shared.class).warn("A worker could not be stopped in good order.", e);
        }
      }
    }
  }

  private static final class Shared implements ExecutableStageContext {
    final ExecutableStageContext context;
    final ClassLoader job = Thread.currentThread().getContextClassLoader();
    final int idleMillis;
    long taken;
    long returned;

    Shared(ExecutableStageContext context, int idleMillis) {
      this.context = context;
      this.idleMillis = idleMillis;
    }

    @Override
    public StageBundleFactory getStageBundleFactory(ExecutableStage stage) {
      return context.getStageBundleFactory(stage);
    }

    @Override
    public void close() {
      synchronized (OPEN) {
        long last = ++returned;
        if (last == taken) {
          TIMER.schedule(() -> closeIf(shared -> shared == this && taken == last), idleMillis, TimeUnit.MILLISECONDS);
        }
      }
    }
  }
}

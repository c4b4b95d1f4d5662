package org.apache.beam.runners.flink.metrics;

import org.apache.beam.runners.core.metrics.MetricsContainerStepMap;
import org.apache.beam.runners.fnexecution.control.ReferenceCountingExecutableStageContextFactory;
import org.apache.flink.api.common.accumulators.Accumulator;
import org.apache.flink.api.common.functions.RuntimeContext;

/**
 * Takes the place of Beam's class of this name, since each of Beam's operators hands it Flink's context.
 * Only that can tell when Flink is about to unload a job's classes, which is the last moment to stop its worker.
 */
public class FlinkMetricContainer extends FlinkMetricContainerBase {
  public static final String ACCUMULATOR_NAME = "__metricscontainers";

  private final RuntimeContext context;

  public FlinkMetricContainer(RuntimeContext context) {
    super(context.getMetricGroup());
    this.context = context;
    if (getClass().getClassLoader() != RuntimeContext.class.getClassLoader()) {
      ClassLoader job = context.getUserCodeClassLoader();
      context.registerUserCodeClassLoaderReleaseHookIfAbsent("gradbeam", () -> ReferenceCountingExecutableStageContextFactory.closeJob(job));
    }
  }

  /** Adds the operator's metrics to the job's result. */
  public void registerMetricsForPipelineResult() {
    Accumulator<MetricsContainerStepMap, MetricsContainerStepMap> total = context.getAccumulator(ACCUMULATOR_NAME);
    if (total == null) {
      total = new MetricsAccumulator();
      context.addAccumulator(ACCUMULATOR_NAME, total);
    }
    total.add(metricsContainers);
  }
}

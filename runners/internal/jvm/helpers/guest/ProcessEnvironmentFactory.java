package org.apache.beam.runners.fnexecution.environment;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.concurrent.TimeoutException;
import org.apache.beam.model.pipeline.v1.RunnerApi;
import org.apache.beam.runners.fnexecution.artifact.ArtifactRetrievalService;
import org.apache.beam.runners.fnexecution.control.ControlClientPool;
import org.apache.beam.runners.fnexecution.control.FnApiControlClientPoolService;
import org.apache.beam.runners.fnexecution.logging.GrpcLoggingService;
import org.apache.beam.runners.fnexecution.provisioning.StaticGrpcProvisionService;
import org.apache.beam.sdk.fn.IdGenerator;
import org.apache.beam.sdk.fn.server.GrpcFnServer;
import org.apache.beam.sdk.options.PipelineOptions;

/**
 * Takes the place of Beam's class of this name. This one runs the worker that the job carries, if
 * there is one, and reports the last words of a worker that does not come up.
 */
public class ProcessEnvironmentFactory implements EnvironmentFactory {
  private final ProcessManager processes = ProcessManager.create();
  private final String provisioning;
  private final ControlClientPool.Source clients;

  private ProcessEnvironmentFactory(String provisioning, ControlClientPool.Source clients) {
    this.provisioning = provisioning;
    this.clients = clients;
  }

  @Override
  public RemoteEnvironment createEnvironment(RunnerApi.Environment environment, String id) throws Exception {
    RunnerApi.ProcessPayload payload = RunnerApi.ProcessPayload.parseFrom(environment.getPayload());
    Map<String, String> variables = payload.getEnvMap();
    String sum = variables.get("GRADBEAM_CARRIED_WORKER");
    String command = sum == null ? payload.getCommand() : CarriedWorker.install(sum, payload.getArch());
    List<String> args = List.of("--id=" + id, "--provision_endpoint=" + provisioning);
    Path output = Files.createTempFile("gradbeam-", ".log");
    ProcessManager.RunningProcess process = null;
    try {
      process = processes.startProcess(id, command, args, variables, output.toFile());
      while (true) {
        try {
          return ProcessEnvironment.create(processes, environment, id, clients.take(id, Duration.ofSeconds(1)));
        } catch (TimeoutException e) {
          process.isAliveOrThrow();
        }
      }
    } catch (Exception e) {
      if (process != null) {
        processes.stopProcess(id);
      }
      if (e instanceof InterruptedException) {
        throw e;
      }
      String said = new String(Files.readAllBytes(output), StandardCharsets.UTF_8).lines().findFirst().orElse(e.getMessage());
      throw new IOException(String.format("the worker did not start: %.300s [gradbeam:unfit-worker]", said));
    } finally {
      Files.delete(output);
    }
  }

  public static class Provider implements EnvironmentFactory.Provider {
    public Provider(PipelineOptions options) {}

    @Override
    public EnvironmentFactory createEnvironmentFactory(
        GrpcFnServer<FnApiControlClientPoolService> control,
        GrpcFnServer<GrpcLoggingService> logging,
        GrpcFnServer<ArtifactRetrievalService> artifacts,
        GrpcFnServer<StaticGrpcProvisionService> provisioning,
        ControlClientPool clients,
        IdGenerator ids) {
      return new ProcessEnvironmentFactory(provisioning.getApiServiceDescriptor().getUrl(), clients.getSource());
    }
  }
}

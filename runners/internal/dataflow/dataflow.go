// Package dataflow runs pipelines on Google Cloud Dataflow.
package dataflow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/util/protox"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"github.com/apache/beam/sdks/v2/go/pkg/beam/runners/dataflow/dataflowlib"
	df "google.golang.org/api/dataflow/v1b3"

	"github.com/gradbeam/gradbeam/io/storage"
	"github.com/gradbeam/gradbeam/runners/internal/engine"
	"github.com/gradbeam/gradbeam/runners/internal/portable"
	"github.com/gradbeam/gradbeam/runners/internal/worker"
)

// maxGraphBytes is the service's limit on a job.
const maxGraphBytes = 10_000_000

var defaultImage = "gcr.io/cloud-dataflow/v1beta3/beam_go_sdk:" + core.SdkVersion

type runner struct {
	service
	settings  dataflowlib.JobOptions // all but a job's name and Go options
	staging   string
	workerURL string
	env       map[string]string
}

// Open stages the worker binary and returns the Dataflow engine.
func Open(ctx context.Context, c engine.Config) (engine.Engine, error) {
	r := &runner{env: c.Env}
	if err := r.configure(c); err != nil {
		return nil, err
	}
	binary, err := readWorker(r.settings)
	if err != nil {
		return nil, err
	}
	// The client keeps its context, to renew tokens with.
	client, err := dataflowlib.NewClient(context.WithoutCancel(ctx), c.Endpoint)
	if err != nil {
		return nil, fmt.Errorf("no credentials for Dataflow: %w\n(run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS)", err)
	}
	r.service = service{client.Projects.Locations.Jobs, r.settings.Project, r.settings.Region, c.Notices}

	// Named by content, a binary is uploaded once for all runs. Beam's own runner
	// says that the service wants it called worker.
	r.settings.WorkerHash = fmt.Sprintf("%x", sha256.Sum256(binary))
	r.workerURL = storage.Join(r.staging, "worker-"+r.settings.WorkerHash, "worker")
	if _, err := storage.Stat(ctx, r.workerURL); err != nil {
		if err := storage.WriteFile(ctx, r.workerURL, binary); err != nil {
			return nil, fmt.Errorf("staging the worker binary: %w", err)
		}
	}
	return r, nil
}

func (r *runner) configure(c engine.Config) error {
	if c.Master != "" {
		return engine.Refusef("the dataflow runner takes no master: set the engine options project, region and staging")
	}
	var known []string
	take := func(name, fallback string) string {
		known = append(known, name)
		return c.Options.Take(name, fallback)
	}
	slots := int64(max(c.Parallelism, 1))
	s := dataflowlib.JobOptions{
		Project: take("project", ""), Region: take("region", ""), MachineType: take("machine_type", ""),
		ServiceAccountEmail: take("service_account", ""), Network: take("network", ""), Subnetwork: take("subnetwork", ""),
		ContainerImage: take("image", defaultImage),
		Worker:         take("worker_binary", ""),
		WorkerZone:     take("zone", ""), DiskType: take("disk_type", ""), KmsKey: take("kms_key", ""),
		// A round has a few long elements, which autoscaling would take for little work.
		NumWorkers: slots, MaxNumWorkers: slots, Algorithm: "NONE",
		Experiments: []string{"beam_fn_api", "use_runner_v2", "use_unified_worker", "use_portable_job_submission"},
	}
	s.Experiments = append(s.Experiments, strings.Fields(take("experiments", ""))...)
	if accelerator := take("accelerator", ""); accelerator != "" {
		s.DataflowServiceOptions = []string{"worker_accelerator=" + accelerator}
	}
	if cpu := take("min_cpu_platform", ""); cpu != "" {
		s.Experiments = append(s.Experiments, "min_cpu_platform="+cpu)
	}
	publicIPs, err1 := c.Options.TakeSwitch("public_ips", true)
	diskSize, err2 := c.Options.TakeCount("disk_gb", 0)
	if err := cmp.Or(err1, err2); err != nil {
		return err
	}
	s.NoUsePublicIPs, s.DiskSizeGb, s.Labels = !publicIPs, int64(diskSize), c.Options.TakePrefixed("labels.")
	known = append(known, "public_ips", "disk_gb", "labels.NAME")
	r.staging = take("staging", "")
	s.TempLocation = storage.Join(r.staging, "tmp")
	r.settings = s
	if err := c.Options.Refuse("dataflow", known...); err != nil {
		return err
	}
	if s.Project == "" || s.Region == "" || !strings.HasPrefix(r.staging, "gs://") {
		return engine.Refusef("the dataflow runner needs the engine options project, region and staging (gs://BUCKET/PATH)")
	}
	return nil
}

func (r *runner) Slots() int   { return int(r.settings.NumWorkers) }
func (r *runner) Close() error { return nil }

func (r *runner) Run(ctx context.Context, p *beam.Pipeline) error {
	job, graph, err := r.translate(ctx, p)
	if err != nil {
		return err
	}
	graphURL := r.graphURL(job.Name)
	if err = storage.WriteFile(ctx, graphURL, graph); err == nil {
		err = r.run(ctx, job)
		cleaning, stop := context.WithTimeout(context.WithoutCancel(ctx), patience)
		defer stop()
		_ = storage.Remove(cleaning, graphURL) // a leftover is harmless, and must not fail a finished job
	}
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

func (r *runner) graphURL(job string) string { return storage.Join(r.staging, job+".pipeline") }

// translate returns the request that creates a job, and the graph that it refers to.
// It needs no network.
func (r *runner) translate(ctx context.Context, p *beam.Pipeline) (job *df.Job, graph []byte, err error) {
	env, err := graphx.CreateEnvironment(ctx, graphx.URNEnvDocker, func(context.Context) string { return r.settings.ContainerImage })
	if err != nil {
		return nil, nil, err
	}
	env.Dependencies = []*pipepb.ArtifactInformation{{
		RoleUrn:     graphx.URNArtifactGoWorkerRole,
		TypeUrn:     graphx.URNArtifactURLType,
		TypePayload: protox.MustEncode(&pipepb.ArtifactUrlPayload{Url: r.workerURL, Sha256: r.settings.WorkerHash}),
	}}
	portableJob, err := portable.NewJob(ctx, p, env)
	if err != nil {
		return nil, nil, err
	}
	if len(portableJob.Pipeline.GetComponents().GetEnvironments()) > 1 {
		return nil, nil, errors.New("the dataflow runner does not stage cross-language transforms: submit this pipeline with Beam's own runner")
	}
	graph = protox.MustEncode(portableJob.Pipeline)
	if len(graph) > maxGraphBytes {
		return nil, nil, fmt.Errorf("the job's graph is %.1f MB, and Dataflow takes 10: lower the engine option rounds_per_job, and keep data out of beam.Create and DoFn fields", float64(len(graph))/1e6)
	}

	settings := r.settings
	settings.Name = portableJob.Name
	settings.Options = beam.PipelineOptions.Export()
	maps.Copy(settings.Options.Options, worker.ContainerOptions(r.env))
	job, err = dataflowlib.Translate(ctx, portableJob.Pipeline, &settings, r.workerURL, r.graphURL(settings.Name), fmt.Sprintf("%x", sha256.Sum256(graph)))
	return job, graph, err
}

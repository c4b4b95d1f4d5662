package worker

import (
	"maps"
	"strings"
	"sync"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/grpc"
)

// Prism burns a core while it waits for a stage that has no output. So the graph
// that it gets has a phantom output on each ParDo whose results nothing reads.
// A worker hides these from the harness, which would look for their emitters,
// and closes them itself when a bundle ends. No element ever passes through one.
const phantom = "gradbeam.phantom"

// AddPhantomOutputs keeps Prism idle while the last stages of p run.
// Only this package's workers can run the result.
func AddPhantomOutputs(p *pipepb.Pipeline) {
	c := p.GetComponents()
	inputs := map[string]string{}
	var last *pipepb.PCollection
	for _, id := range deadEnds(c) {
		t, name := c.Transforms[id], phantom+"."+id
		var windowing string
		for _, input := range t.GetInputs() {
			windowing = c.Pcollections[input].GetWindowingStrategyId() // any will do
		}
		last = &pipepb.PCollection{UniqueName: name, CoderId: phantom, WindowingStrategyId: windowing, IsBounded: pipepb.IsBounded_BOUNDED}
		c.Pcollections[name], inputs[name] = last, name
		outputs := map[string]string{phantom: name}
		maps.Copy(outputs, t.GetOutputs())
		t.Outputs = outputs
	}
	if last == nil {
		return
	}
	// Prism runs a Flatten itself, so its inputs are outputs of the stages before it.
	c.Coders[phantom] = &pipepb.Coder{Spec: &pipepb.FunctionSpec{Urn: "beam:coder:bytes:v1"}}
	c.Pcollections[phantom] = &pipepb.PCollection{UniqueName: phantom, CoderId: phantom, WindowingStrategyId: last.GetWindowingStrategyId(), IsBounded: last.GetIsBounded()}
	c.Transforms[phantom] = &pipepb.PTransform{UniqueName: phantom, Spec: &pipepb.FunctionSpec{Urn: graphx.URNFlatten}, Inputs: inputs, Outputs: map[string]string{phantom: phantom}}
	p.RootTransformIds = append(p.RootTransformIds, phantom)
}

// deadEnds lists the Go ParDos whose outputs nothing reads, but for those inside
// a transform that Prism replaces as a whole, such as a combiner.
func deadEnds(c *pipepb.Components) (ids []string) {
	read, replaced := map[string]bool{}, map[string]bool{}
	for _, t := range c.GetTransforms() {
		for _, input := range t.GetInputs() {
			read[input] = true
		}
		for _, part := range t.GetSubtransforms() {
			replaced[part] = t.GetSpec().GetUrn() != ""
		}
	}
	for id, t := range c.GetTransforms() {
		dead := t.GetSpec().GetUrn() == graphx.URNParDo && t.GetEnvironmentId() == "go" && !replaced[id]
		for _, output := range t.GetOutputs() {
			dead = dead && !read[output]
		}
		if dead {
			ids = append(ids, id)
		}
	}
	return ids
}

// phantoms is a worker's part in this.
type phantoms struct {
	sinks sync.Map // by stage: the ids of the transforms that would write its phantom outputs

	sending sync.Mutex
	data    grpc.ClientStream // Prism has one for all stages
}

// hide takes the phantom outputs out of a stage.
func (p *phantoms) hide(stage *fnpb.ProcessBundleDescriptor) {
	var sinks []string
	for id, t := range stage.GetTransforms() {
		delete(t.Outputs, phantom)
		for _, input := range t.GetInputs() {
			if strings.HasPrefix(input, phantom) {
				sinks = append(sinks, id)
				delete(stage.Transforms, id)
			}
		}
	}
	if sinks != nil {
		p.sinks.Store(stage.GetId(), sinks)
	}
}

// close ends the phantom outputs of one bundle of a stage.
func (p *phantoms) close(stage, instruction string) error {
	sinks, ok := p.sinks.Load(stage)
	if !ok {
		return nil
	}
	var ends fnpb.Elements
	for _, sink := range sinks.([]string) {
		ends.Data = append(ends.Data, &fnpb.Elements_Data{InstructionId: instruction, TransformId: sink, IsLast: true})
	}
	p.sending.Lock()
	defer p.sending.Unlock()
	return p.data.SendMsg(&ends)
}

// share lets close write to the harness's data stream.
func (p *phantoms) share(data grpc.ClientStream) grpc.ClientStream {
	p.sending.Lock()
	defer p.sending.Unlock()
	p.data = data
	return sharedStream{data, &p.sending}
}

type sharedStream struct {
	grpc.ClientStream
	sending *sync.Mutex
}

func (s sharedStream) SendMsg(m any) error {
	s.sending.Lock()
	defer s.sending.Unlock()
	return s.ClientStream.SendMsg(m)
}

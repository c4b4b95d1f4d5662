package worker

import (
	"maps"
	"strings"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/core/runtime/graphx"
	fnpb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/fnexecution_v1"
	pipepb "github.com/apache/beam/sdks/v2/go/pkg/beam/model/pipeline_v1"
	"google.golang.org/grpc"
	"google.golang.org/protobuf/proto"
)

// twin ends the ids of what addTwins adds.
const twin = ".twin"

// addTwins gives each ParDo of a stage a twin that gets the same input, keeps
// state of its own, and whose output is dropped. That is all that a DoFn can
// tell of a retry or of speculative execution, and Prism does neither.
func addTwins(stage *fnpb.ProcessBundleDescriptor) {
	for id, t := range maps.Clone(stage.GetTransforms()) {
		if t.GetSpec().GetUrn() != graphx.URNParDo {
			continue
		}
		second := proto.Clone(t).(*pipepb.PTransform)
		for name, output := range t.GetOutputs() {
			second.Outputs[name] = output + twin
			stage.Pcollections[output+twin] = stage.Pcollections[output]
		}
		stage.Transforms[id+twin] = second
	}
}

// twinStream asks for a twin's side inputs in the name of the ParDo that the engine knows.
type twinStream struct{ grpc.ClientStream }

func (s twinStream) SendMsg(m any) error {
	key := m.(*fnpb.StateRequest).GetStateKey()
	if side := key.GetIterableSideInput(); side != nil {
		side.TransformId = strings.TrimSuffix(side.GetTransformId(), twin)
	}
	if side := key.GetMultimapSideInput(); side != nil {
		side.TransformId = strings.TrimSuffix(side.GetTransformId(), twin)
	}
	return s.ClientStream.SendMsg(m)
}

package rounds

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/apache/beam/sdks/v2/go/pkg/beam/log"

	"github.com/gradbeam/gradbeam/internal/job"
	"github.com/gradbeam/gradbeam/internal/learn/mesh"
	"github.com/gradbeam/gradbeam/internal/store/trace"
	"github.com/gradbeam/gradbeam/transforms/internal/coder"
)

const defaultPeerTimeout = 60

// runWithPeers is run for workers that exchange among themselves.
// Each keeps its updates on the round's board, since a worker that the engine
// runs again could not make them alone.
func (w worker) runWithPeers(ctx context.Context, peers job.Peers) (updates []update, err error) {
	config, err := w.meshConfig(ctx, peers)
	if err != nil {
		return nil, err
	}
	err = mesh.Run(ctx, config, func(m *mesh.Mesh) (err error) {
		w.timer.Lap(trace.Exchange)
		updates, err = w.run(ctx, m)
		return err
	})
	w.timer.Lap(trace.Exchange)
	board := w.setup.folder.Board(w.plan.From.Round + 1)
	switch verdict, _ := errors.AsType[mesh.Verdict](err); {
	case err == nil:
		kept, err := coder.Marshal(updates)
		if err != nil {
			return nil, err
		}
		return updates, board.Replace(ctx, config.Result(), kept)
	case errors.Is(err, mesh.ErrDone):
		kept, err := board.Read(ctx, config.Result())
		if err != nil {
			return nil, err
		}
		return coder.Unmarshal[[]update](kept)
	case verdict.Outcome == mesh.Fallback && peers.Fallback == job.FallbackFail:
		return nil, fmt.Errorf("%s: %w.\nCheck the slots, the firewall and platform.peers, or allow platform.peers.fallback: rounds", w.cannotMeet(), err)
	case verdict.Outcome == mesh.Fallback:
		return w.run(ctx, nil)
	}
	return nil, err
}

func (w worker) cannotMeet() string {
	who := "the workers"
	if sync := w.setup.run.Record.Job.Train.Sync; sync != "" {
		who += " of sync: " + sync
	}
	return fmt.Sprintf("round %d: %s cannot meet", w.plan.From.Round+1, who)
}

func (w worker) fallback() string {
	switch w.setup.run.Record.Job.Train.Sync {
	case "":
		return "one worker, which gives the same model; the next job tries again"
	case job.SyncPeriodic:
		return "a round for each merge, which is slower and gives the same model"
	}
	return "sync: rounds; the next job tries again"
}

func (w worker) meshConfig(ctx context.Context, peers job.Peers) (c mesh.Config, err error) {
	round := w.plan.From.Round + 1
	c = mesh.Config{
		Worker: w.number, Workers: w.plan.Round.Workers, Board: w.setup.folder.Board(round),
		Interface: peers.Interface, Timeout: time.Duration(cmp.Or(peers.Timeout, defaultPeerTimeout)) * time.Second,
	}
	c.Progress = func(ctx context.Context) time.Time {
		_, latest, _ := w.setup.folder.ReadProgress(ctx) // with no progress to be read, the wait ends
		return latest
	}
	c.Announce = func(v mesh.Verdict) {
		switch {
		case v.Outcome == mesh.Again:
			w.setup.notify(ctx, fmt.Sprintf("round %d: %s; doing the round again", round, v.Reason))
		case v.Outcome == mesh.Fallback && peers.Fallback != job.FallbackFail:
			w.setup.notify(ctx, fmt.Sprintf("%s: %s. Going on with %s (platform.peers)", w.cannotMeet(), v.Reason, w.fallback()))
		}
	}
	c.FirstPort, c.LastPort, err = peers.PortRange()
	return c, err
}

// notify tells the driver or, for a pipeline that has none, the engine's log.
func (s *setup) notify(ctx context.Context, text string) {
	if !s.folder.Notify(ctx, text) {
		log.Warn(ctx, text)
	}
}

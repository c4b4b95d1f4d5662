package flink

import (
	"context"
	"maps"
	"net/http"
	"slices"
	"strings"
	"time"
)

type taskManager struct {
	ID          string
	SlotsNumber int
	// Heartbeat is the time of its last, whatever the name says.
	Heartbeat int64 `json:"timeSinceLastHeartbeat"`
}

type taskManagers []taskManager

// taskManagers lists those that the cluster has now. One that does not tell has none.
func (r *rest) taskManagers(ctx context.Context) taskManagers {
	var all struct{ TaskManagers taskManagers }
	_ = r.call(ctx, http.MethodGet, "/taskmanagers", &all)
	return all.TaskManagers
}

func (list taskManagers) slots() (n int) {
	for _, manager := range list {
		n += manager.SlotsNumber
	}
	return n
}

func (list taskManagers) heartbeats() map[string]int64 {
	byID := map[string]int64{}
	for _, manager := range list {
		byID[manager.ID] = manager.Heartbeat
	}
	return byID
}

func (list taskManagers) names() string {
	return strings.Join(slices.Sorted(maps.Keys(list.heartbeats())), " ")
}

// living waits until each TaskManager has been heard from again, or dropped. A cluster lists a dead one for up to a minute.
func (r *rest) living(ctx context.Context) taskManagers {
	list := r.taskManagers(ctx)
	before, deadline := list.heartbeats(), time.Now().Add(time.Minute)
	silent := func(m taskManager) bool { return m.Heartbeat == before[m.ID] }
	for slices.ContainsFunc(list, silent) && time.Now().Before(deadline) && ctx.Err() == nil {
		time.Sleep(250 * time.Millisecond)
		list = r.taskManagers(ctx)
	}
	return list
}

// fitting gives the options of a job that takes at most so many slots, and no more than the cluster still has.
// Flink 2 starts a job only once it has all that it asks for.
func (r *rest) fitting(most int) func(context.Context, bool) map[string]any {
	return func(ctx context.Context, afterFailure bool) map[string]any {
		list := r.taskManagers
		if afterFailure {
			list = r.living
		}
		if slots := list(ctx).slots(); 0 < slots && slots < most {
			return map[string]any{"parallelism": slots}
		}
		return nil
	}
}

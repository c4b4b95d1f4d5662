// Package rebalance tells DoFns that their engine moves a bundle's unread elements to idle workers, as Dataflow does.
// A bundle that read ahead there would keep all the work to one machine.
package rebalance

import "sync/atomic"

// Dynamic is set in the workers of such an engine.
var Dynamic atomic.Bool

package nodescale

import (
	"testing"

	"github.com/setpoint/setpoint/internal/law"
)

var proved = law.On(lawHeadroomKeepsTheLimit)

func TestWitnesses(t *testing.T) { proved.Replay(t) }
func TestProved(t *testing.T)    { proved.Sample(t) }
func FuzzProved(f *testing.F)    { proved.Fuzz(f) }

type provedGroup struct{ size, limit, added int32 }

// Nodes fit a group's headroom exactly when they leave it within its maximum.
//
// Assumes: at least one node is added.
func lawHeadroomKeepsTheLimit(g provedGroup) law.Verdict {
	if g.size < 0 || g.limit < 0 || g.added < 1 {
		return law.Unmet
	}
	return law.That((g.added <= headroom(g.size, g.limit)) == (int64(g.size)+int64(g.added) <= int64(g.limit)))
}

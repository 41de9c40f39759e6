package nodescale

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/workload"
)

// Observation is what one loop of the autoscaler sees.
type Observation struct {
	Cluster *workload.Cluster
	// LastScaleUp is when nodes were last asked for, and LastFailure when a deletion
	// last failed. Zero means never.
	LastScaleUp, LastFailure time.Time
}

// Decision is what one [Step] decides.
type Decision struct {
	Plan DownPlan
	// Delete names the nodes to taint, drain and delete now: empty ones first, and
	// risky ones last.
	Delete []string
	// Waits has an entry for each other node of Plan.Unneeded, in the same order.
	Waits []Wait
}

// Wait is what holds back the deletion of an unneeded node.
type Wait struct {
	Node string
	// Reason is that of the wait that ends last.
	Reason Reason
	// Until is when that is. It is zero for TooManyDeletions.
	Until time.Time
}

// Step is one loop of scale-down: the plan of [ScaleDown], and which of its nodes
// have been unneeded for long enough. Call it every few seconds with the State that
// it last returned. A node's timer starts again whenever it is needed.
//
// If the clock goes back, timers that lie in the future start again from now.
// After an error the State comes back unchanged.
func Step(config Config, observation Observation, state State, now time.Time) (Decision, State, error) {
	if err := checkTime("now", now); err != nil {
		return Decision{}, state, err
	}
	plan, err := planDown(&config, observation.Cluster, state, now)
	if err != nil {
		return Decision{}, state, err
	}
	next := state.following(plan.Unneeded, now)
	pause := config.Down.pause(observation, next.lastDelete, now)
	slots := config.Down.slots(observation.Cluster)

	decision := Decision{Plan: plan}
	waits := make(map[string]Wait, len(plan.Unneeded))
	for _, unneeded := range byUrgency(plan.Unneeded) {
		name := unneeded.Node.Name
		wait := later(config.Down.timer(unneeded.Node, next.unneededSince[name], now), pause)
		switch {
		case wait.Reason != "":
			waits[name] = wait
		case slots.take(len(unneeded.Moves) > 0):
			decision.Delete = append(decision.Delete, name)
			next.lastDelete = now.UTC()
		default:
			waits[name] = Wait{Reason: TooManyDeletions}
		}
	}
	for _, unneeded := range plan.Unneeded {
		if wait, held := waits[unneeded.Node.Name]; held {
			wait.Node = unneeded.Node.Name
			decision.Waits = append(decision.Waits, wait)
		}
	}
	return decision, next, nil
}

func byUrgency(nodes []Unneeded) []Unneeded {
	urgency := func(node Unneeded) int {
		switch {
		case len(node.Moves) == 0:
			return 0
		case !node.Risky:
			return 1
		}
		return 2
	}
	return slices.SortedStableFunc(slices.Values(nodes), func(a, b Unneeded) int { return urgency(a) - urgency(b) })
}

// later returns the wait that ends last. The zero Wait is no wait.
func later(a, b Wait) Wait {
	if b.Until.After(a.Until) {
		return b
	}
	return a
}

// timer holds a node up to and including the moment at which its time is full.
func (c *DownConfig) timer(node *workload.Node, since, now time.Time) Wait {
	reason, needs := NotUnneededLongEnough, c.UnneededTime.Or(defaultUnneededTime)
	if node.NotReady {
		reason, needs = NotUnreadyLongEnough, c.UnreadyTime.Or(defaultUnreadyTime)
	}
	if until := since.Add(needs); needs > 0 && !now.After(until) {
		return Wait{Reason: reason, Until: until}
	}
	return Wait{}
}

// pause is the wait that holds for all nodes.
func (c *DownConfig) pause(observation Observation, lastDelete, now time.Time) Wait {
	delay := func(reason Reason, event time.Time, length time.Duration) Wait {
		if until := event.Add(length); !event.IsZero() && until.After(now) {
			return Wait{Reason: reason, Until: until}
		}
		return Wait{}
	}
	pause := delay(DelayAfterAdd, observation.LastScaleUp, c.DelayAfterAdd.Or(defaultDelayAfterAdd))
	pause = later(pause, delay(DelayAfterFailure, observation.LastFailure, c.DelayAfterFailure.Or(defaultDelayAfterFailure)))
	pause = later(pause, delay(DelayAfterDelete, lastDelete, c.DelayAfterDelete.Or(0)))
	for _, hours := range c.Off {
		if end, within := hours.end(now); within {
			pause = later(pause, Wait{Reason: OffHours, Until: end})
		}
	}
	return pause
}

// deletionSlots is how many more deletions, and drains among them, may begin.
type deletionSlots struct{ deletions, drains int32 }

func (c *DownConfig) slots(cluster *workload.Cluster) deletionSlots {
	going, draining := map[string]bool{}, map[string]bool{}
	for i := range cluster.Nodes {
		if node := &cluster.Nodes[i]; hasDeletionTaint(node) {
			going[node.Name] = true
		}
	}
	for i := range cluster.Pods {
		if pod := &cluster.Pods[i]; going[pod.Node] && !boundToNode(pod) && !pod.Phase.Terminal() {
			draining[pod.Node] = true
		}
	}
	return deletionSlots{
		deletions: headroom(int32(len(going)), c.MaxDeletions.Or(defaultMaxDeletions)),
		drains:    headroom(int32(len(draining)), c.MaxDrains.Or(defaultMaxDrains)),
	}
}

func (s *deletionSlots) take(drain bool) bool {
	if s.deletions == 0 || drain && s.drains == 0 {
		return false
	}
	s.deletions--
	if drain {
		s.drains--
	}
	return true
}

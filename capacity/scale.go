package capacity

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// Scale says whether a controller can have a number of replicas.
type Scale struct {
	Replicas int32
	// Running is how many of its pods have a node and are not terminating.
	Running int32
	// Copies is about the pods that it lacks.
	Copies
}

// Reachable returns how many of the replicas have a node or would get one.
func (s Scale) Reachable() int32 { return min(s.Replicas, s.Running+s.Fit) }

// String returns, for example, "7 of 10 replicas fit, then 0/3 nodes are available: 3 Insufficient cpu."
func (s Scale) String() string {
	return s.sentence(fmt.Sprintf("%d of %d replicas fit", s.Reachable(), s.Replicas))
}

// CheckScale says whether the controller's running pods and new ones from its
// template can make up a number of replicas, such as an HPA's maxReplicas.
//
// A DaemonSet has a replica for each node that it selects and tolerates,
// whatever the argument. Copies.Next is then about the nodes that refuse theirs.
func (l *Layout) CheckScale(controller *workload.Controller, replicas int32) (Scale, error) {
	if err := l.checkController(controller); err != nil {
		return Scale{}, err
	}
	if replicas < 0 {
		return Scale{}, invalid.Field("replicas", "must not be negative")
	}
	var scale Scale
	l.Try(func() bool {
		scale = l.scaleUp(controller, fresh(&controller.Template), replicas)
		return false
	})
	if scale.Fit > maxCopies {
		return Scale{}, tooManyCopies("replicas")
	}
	return scale, nil
}

func (l *Layout) checkController(c *workload.Controller) error {
	switch {
	case c == nil:
		return invalid.Field("controller", "must not be nil")
	case c.Replicas.Or(0) < 0:
		return invalid.Field("replicas", "must not be negative")
	}
	return cmp.Or(l.checkQuestion(&c.Template), invalid.Within("selector", c.Selector.Validate()), checkRollout(c.Rollout))
}

// scaleUp places the pods that the controller lacks, and leaves them there.
func (l *Layout) scaleUp(c *workload.Controller, pod *workload.Pod, replicas int32) Scale {
	running := l.podsOf(c)
	if isDaemonSet(c) {
		return l.coverNodes(owners.DaemonPod(pod), running)
	}
	scale := Scale{Replicas: replicas, Running: int32(len(running))}
	scale.Copies = l.placeCopies(pod, max(0, replicas-scale.Running))
	return scale
}

func (l *Layout) coverNodes(pod *workload.Pod, running []resident) Scale {
	var covered nodeSet
	for _, r := range running {
		covered.put(r.node, true)
	}
	scale := Scale{Copies: Copies{Unchecked: l.unchecked(pod)}}
	for at := l.present.after(noSlot); at != noSlot; at = l.present.after(at) {
		switch {
		case covered.has(at):
			scale.Running++
		case owners.DaemonRunsOn(pod, l.hosts[at].node):
			l.placeOn(pod, at, &scale.Copies)
		}
	}
	scale.Replicas = scale.Running + scale.Wanted
	return scale
}

// placeOn puts a pod on the one node that it is meant for, and notes the result.
func (l *Layout) placeOn(pod *workload.Pod, at slot, copies *Copies) {
	copies.Wanted++
	if verdict := l.check(pod, at); !verdict.Fits() {
		copies.Next.add(verdict)
		return
	}
	copies.Fit++
	l.addPod(pod, at)
}

func isDaemonSet(c *workload.Controller) bool {
	return owners.KeyOf(c.Namespace, owners.Reference(c)).Is(owners.DaemonSet)
}

// podsOf returns the controller's pods that are not terminating, by name.
func (l *Layout) podsOf(c *workload.Controller) []resident {
	filter := podFilter{labels: asExpressions(c.Selector), namespaces: []string{c.Namespace}}
	var pods []resident
	for _, s := range l.shelvesFor(&filter) {
		for _, r := range s.residents {
			if r.node != noSlot && !r.pod.Terminating() && l.picks(&filter, r.pod) && mayOwn(c, r.pod.Owner) {
				pods = append(pods, *r)
			}
		}
	}
	slices.SortFunc(pods, func(a, b resident) int { return cmp.Or(a.pod.Compare(b.pod.Ref), cmp.Compare(a.node, b.node)) })
	return pods
}

// mayOwn tells a controller's pods from those of another that its selector
// also matches. A Deployment names its ReplicaSets after itself, plus a hash.
func mayOwn(c *workload.Controller, owner workload.Owner) bool {
	if c.Kind == owners.Deployment && owner.Kind == owners.ReplicaSet {
		hash, named := strings.CutPrefix(owner.Name, c.Name+"-")
		return named && !strings.Contains(hash, "-")
	}
	return owner == workload.Owner{} || owner.Kind == c.Kind && owner.Name == c.Name
}

package doctor

import (
	"slices"
	"strings"

	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// subject is what a user deploys and a finding names: a Deployment with its
// ReplicaSets and pods, say, or a pod that has no controller.
type subject struct {
	object
	// controller is nil for a bare pod, and where the input has only the pods.
	controller *workload.Controller
	// pods are those that have not begun to end, by name.
	pods []*workload.Pod
	// autoscaler is the first by name, or nil.
	autoscaler *autoscaler
	// manifest is true if the controller comes from a file, not from a cluster.
	manifest bool
}

func (e *exam) gatherSubjects() {
	e.controllers = owners.NewIndex(e.cluster)
	e.subjects = map[owners.Key]*subject{}
	for i := range e.cluster.Controllers {
		c := &e.cluster.Controllers[i]
		key := owners.KeyOf(c.Namespace, owners.Reference(c))
		if e.topOf(key) != key {
			continue
		}
		if e.limitRanges[c.Namespace] != nil {
			admitted := *c
			admitted.Template = e.admitted(c.Template)
			c = &admitted
		}
		s := e.subject(key)
		s.controller, s.manifest = c, e.manifests[s.object]
	}
	for i := range e.cluster.Pods {
		pod := &e.cluster.Pods[i]
		s := e.subjectOf(pod)
		if pod.Phase.Terminal() || pod.Terminating() {
			continue
		}
		if pod.Created.IsZero() && e.limitRanges[pod.Namespace] != nil {
			admitted := e.admitted(*pod)
			pod = &admitted
		}
		s.pods = append(s.pods, pod)
	}
	for _, s := range e.subjects {
		slices.SortFunc(s.pods, func(a, b *workload.Pod) int { return a.Compare(b.Ref) })
	}
}

func (e *exam) subject(key owners.Key) *subject {
	if e.subjects[key] == nil {
		e.subjects[key] = &subject{object: object{key.Ref, key.Kind}}
	}
	return e.subjects[key]
}

func (e *exam) subjectOf(pod *workload.Pod) *subject {
	key := owners.KeyOf(pod.Namespace, pod.Owner)
	if pod.Owner.Name == "" || key.Is(owners.Node) {
		return e.subject(owners.Key{Ref: pod.Ref, Kind: kindPod})
	}
	// A dump often has Deployments and pods, and not the ReplicaSets between them.
	if c := e.controller(key); c == nil && key.Is(owners.ReplicaSet) {
		if name, found := strings.CutSuffix(key.Name, "-"+pod.Labels["pod-template-hash"]); found {
			key.Name, key.Kind = name, owners.Deployment
		}
	}
	return e.subject(e.topOf(key))
}

// topOf goes from a ReplicaSet or a Job to the controller that made it.
func (e *exam) topOf(key owners.Key) owners.Key {
	if c := e.controller(key); c != nil && c.Owner.Name != "" && (key.Is(owners.ReplicaSet) || key.Is(owners.Job)) {
		return owners.KeyOf(key.Namespace, c.Owner)
	}
	return key
}

func (e *exam) controller(key owners.Key) *workload.Controller {
	c, _ := e.controllers.Find(key.Namespace, workload.Owner{Kind: key.Kind, Group: key.Group, Name: key.Name})
	return c
}

// specs returns the pods whose resources count: the template, and the live pods,
// to which admission may have added containers. A manifest supersedes its pods.
func (s *subject) specs() []*workload.Pod {
	switch {
	case s.controller == nil:
		return s.pods
	case s.manifest:
		return []*workload.Pod{&s.controller.Template}
	}
	return append([]*workload.Pod{&s.controller.Template}, s.pods...)
}

// isReplicated reports whether the subject keeps spec.replicas pods running.
func (s *subject) isReplicated() bool {
	return s.controller != nil && s.kind != owners.DaemonSet && !s.isBatch()
}

func (s *subject) isBatch() bool { return s.kind == owners.Job || s.kind == owners.CronJob }

// replicaRange returns the fewest and the most pods that the subject runs while
// it runs at all. Both are 0 if the input does not tell.
func (s *subject) replicaRange() (fewest, most int32) {
	switch {
	case s.autoscaler != nil:
		return max(1, s.autoscaler.minReplicas()), s.autoscaler.spec.MaxReplicas
	case s.isReplicated():
		return s.controller.Scale(), s.controller.Scale()
	}
	return int32(len(s.pods)), int32(len(s.pods))
}

package kube

import (
	"maps"
	"reflect"

	"github.com/setpoint/setpoint/workload"
)

// sharedParts lets pods point at one copy of what they have in common. Replicas
// of one owner are nearly always alike, so each pod is compared with the last
// pod of its owner alone, which takes the same time however many there are.
type sharedParts struct {
	lastOfOwner map[siblingKey]*replicaParts
	texts       map[string]string
}

type siblingKey struct {
	namespace string
	owner     workload.Owner
}

type replicaParts struct {
	siblingKey
	labels                     map[string]string
	initContainers, containers []workload.Container
	podLevel                   *workload.Requirements
	constraints                *workload.Constraints
}

func (s *sharedParts) share(pod *workload.Pod) {
	if s.lastOfOwner == nil {
		s.lastOfOwner, s.texts = map[siblingKey]*replicaParts{}, map[string]string{}
	}
	key := siblingKey{pod.Namespace, pod.Owner}
	last := s.lastOfOwner[key]
	if last == nil {
		last = &replicaParts{siblingKey: key}
		s.lastOfOwner[key] = last
	}
	pod.Namespace, pod.Owner = last.namespace, last.owner
	pod.Node = s.text(pod.Node)
	pod.PriorityClassName = s.text(pod.PriorityClassName)
	pod.Phase = workload.Phase(s.text(string(pod.Phase)))

	if !maps.Equal(last.labels, pod.Labels) {
		last.labels = s.labels(pod.Labels)
	}
	pod.Labels = last.labels
	shareIfEqual(&pod.InitContainers, &last.initContainers)
	shareIfEqual(&pod.Containers, &last.containers)
	shareIfEqual(&pod.PodLevel, &last.podLevel)
	shareIfEqual(&pod.Constraints, &last.constraints)
}

func shareIfEqual[T any](part, last *T) {
	if reflect.DeepEqual(part, last) {
		*part = *last
	} else {
		*last = *part
	}
}

// labels shares the keys and values of maps that differ in a label or two, as
// those of a StatefulSet's pods do.
func (s *sharedParts) labels(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[s.text(key)] = s.text(value)
	}
	return shared
}

func (s *sharedParts) text(text string) string {
	if known, found := s.texts[text]; found {
		return known
	}
	s.texts[text] = text
	return text
}

package kube

import (
	"hash/maphash"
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
	labelMaps   map[uint64]map[string]string // by a hash of their content
	seed        maphash.Seed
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
		s.labelMaps, s.seed = map[uint64]map[string]string{}, maphash.MakeSeed()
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
	before := last.constraints
	shareIfEqual(&pod.Constraints, &last.constraints)
	if c := pod.Constraints; c != nil && c != before && len(c.NodeSelector) > 0 {
		c.NodeSelector = s.labels(c.NodeSelector)
	}
}

// shareController also lets the controller's pods share with its template.
func (s *sharedParts) shareController(c *workload.Controller) {
	s.share(&c.Template)
	c.Namespace = c.Template.Namespace
	if c.Selector != nil {
		c.Selector.MatchLabels = s.labels(c.Selector.MatchLabels)
	}
}

func shareIfEqual[T any](part, last *T) {
	if reflect.DeepEqual(part, last) {
		*part = *last
	} else {
		*last = *part
	}
}

// labels returns an equal map that was seen before. Maps that differ in a label or two,
// as those of a StatefulSet's pods do, still share their keys and values.
func (s *sharedParts) labels(labels map[string]string) map[string]string {
	if len(labels) == 0 {
		return nil
	}
	var hash uint64
	for key, value := range labels {
		hash += maphash.Comparable(s.seed, [2]string{key, value})
	}
	if known := s.labelMaps[hash]; maps.Equal(known, labels) {
		return known
	}
	shared := make(map[string]string, len(labels))
	for key, value := range labels {
		shared[s.text(key)] = s.text(value)
	}
	s.labelMaps[hash] = shared
	return shared
}

func (s *sharedParts) text(text string) string {
	if known, found := s.texts[text]; found {
		return known
	}
	s.texts[text] = text
	return text
}

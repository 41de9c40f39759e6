package capacity

import (
	"iter"
	"maps"
	"slices"

	"github.com/setpoint/setpoint/workload"
)

// A resident is one stay of a pod on a node.
type resident struct {
	pod  *workload.Pod
	node slot // noSlot once the stay is over
}

// A shelf holds the pods that have one label, and the rules that only such
// pods can match. Rules so find their pods, and pods their rules, without a scan.
type shelf struct {
	residents []*resident
	tallies   []*tally
	bans      []*ban
}

// add clears out ended stays whenever the list is full, which keeps a long
// run of trials from growing it.
func (s *shelf) add(r *resident) {
	if len(s.residents) == cap(s.residents) {
		s.residents = slices.DeleteFunc(s.residents, func(r *resident) bool { return r.node == noSlot })
		s.residents = slices.Grow(s.residents, len(s.residents)/2)
	}
	s.residents = append(s.residents, r)
}

// A scope is the pods of a namespace, or of the whole cluster. They are
// shelved by label only once a rule looks at the scope.
type scope struct {
	all     shelf
	byLabel map[label]*shelf
}

func (l *Layout) scope(namespace string) *scope {
	s := l.namespaces[namespace]
	if s == nil {
		s = &scope{}
		l.namespaces[namespace] = s
	}
	return s
}

func (s *scope) add(r *resident) {
	s.all.add(r)
	if s.byLabel != nil {
		s.shelve(r)
	}
}

func (s *scope) shelve(r *resident) {
	for key, value := range r.pod.Labels {
		s.shelf(label{key, value}).add(r)
	}
}

func (s *scope) shelf(name label) *shelf {
	if s.byLabel == nil {
		s.byLabel = map[label]*shelf{}
		for _, r := range s.all.residents {
			if r.node != noSlot {
				s.shelve(r)
			}
		}
	}
	found := s.byLabel[name]
	if found == nil {
		found = &shelf{}
		s.byLabel[name] = found
	}
	return found
}

// narrowest returns the fewest-filled shelves that hold all pods that meet the
// expressions. No pod is on two of them.
func (s *scope) narrowest(expressions []workload.Expression) []*shelf {
	best, fewest := []*shelf{&s.all}, -1
	for _, e := range expressions {
		if e.Operator != workload.In {
			continue
		}
		var shelves []*shelf
		pods := 0
		for _, value := range distinct(e.Values) {
			found := s.shelf(label{e.Key, value})
			shelves, pods = append(shelves, found), pods+len(found.residents)
		}
		if fewest < 0 || pods < fewest {
			best, fewest = shelves, pods
		}
	}
	return best
}

// shelvesOf yields the shelves on which a pod belongs.
func (l *Layout) shelvesOf(pod *workload.Pod) iter.Seq[*shelf] {
	return func(yield func(*shelf) bool) {
		for _, s := range [...]*scope{l.namespaces[pod.Namespace], &l.everyPod} {
			if s != nil && !s.yieldShelves(pod, yield) {
				return
			}
		}
	}
}

func (s *scope) yieldShelves(pod *workload.Pod, yield func(*shelf) bool) bool {
	if s.byLabel != nil {
		for key, value := range pod.Labels {
			if found := s.byLabel[label{key, value}]; found != nil && !yield(found) {
				return false
			}
		}
	}
	return yield(&s.all)
}

// A podFilter is a [workload.PodAffinityTerm] as it reads for one owner.
type podFilter struct {
	labels            *workload.Selector // expressions only
	namespaces        []string
	namespaceSelector *workload.Selector
}

func looksAtHome(term *workload.PodAffinityTerm) bool {
	return len(term.Namespaces) == 0 && term.NamespaceSelector == nil
}

func newPodFilter(owner *workload.Pod, term *workload.PodAffinityTerm) podFilter {
	filter := podFilter{
		labels:            asExpressions(term.Selector),
		namespaces:        distinct(term.Namespaces),
		namespaceSelector: asExpressions(term.NamespaceSelector),
	}
	if looksAtHome(term) {
		filter.namespaces = []string{owner.Namespace}
	}
	filter.narrow(owner, term.MatchLabelKeys, workload.In)
	filter.narrow(owner, term.MismatchLabelKeys, workload.NotIn)
	return filter
}

func (f podFilter) narrow(owner *workload.Pod, keys []string, operator workload.Operator) {
	for _, key := range keys {
		if value, present := owner.Labels[key]; present && f.labels != nil {
			f.labels.MatchExpressions = append(f.labels.MatchExpressions,
				workload.Expression{Key: key, Operator: operator, Values: []string{value}})
		}
	}
}

// asExpressions copies a selector, with its labels turned into expressions.
func asExpressions(s *workload.Selector) *workload.Selector {
	if s == nil {
		return nil
	}
	expressions := cloneExpressions(s.MatchExpressions)
	for _, key := range slices.Sorted(maps.Keys(s.MatchLabels)) {
		expressions = append(expressions,
			workload.Expression{Key: key, Operator: workload.In, Values: []string{s.MatchLabels[key]}})
	}
	return &workload.Selector{MatchExpressions: expressions}
}

func distinct(texts []string) []string {
	texts = slices.Clone(texts)
	slices.Sort(texts)
	return slices.Compact(texts)
}

func (l *Layout) picks(f *podFilter, pod *workload.Pod) bool {
	if !f.labels.Matches(pod.Labels) {
		return false
	}
	return slices.Contains(f.namespaces, pod.Namespace) ||
		f.namespaceSelector != nil && f.namespaceSelector.Matches(l.labelsOfNamespace(pod.Namespace))
}

// namespaceNameLabel is set on every namespace by the API server.
const namespaceNameLabel = "kubernetes.io/metadata.name"

func (l *Layout) labelsOfNamespace(name string) map[string]string {
	labels := l.namespaceLabels[name]
	if labels == nil {
		labels = map[string]string{namespaceNameLabel: name}
		maps.Copy(labels, l.givenNamespaces[name])
		l.namespaceLabels[name] = labels
	}
	return labels
}

// shelvesFor returns shelves that hold every pod that f picks, each pod once.
func (l *Layout) shelvesFor(f *podFilter) []*shelf {
	if f.labels == nil {
		return nil
	}
	if f.namespaceSelector != nil {
		return l.everyPod.narrowest(f.labels.MatchExpressions)
	}
	var shelves []*shelf
	for _, namespace := range f.namespaces {
		shelves = append(shelves, l.scope(namespace).narrowest(f.labels.MatchExpressions)...)
	}
	return shelves
}

package capacity

import (
	"cmp"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/workload"
)

// unchecked lists what a verdict on the pod leaves out.
func (l *Layout) unchecked(pod *workload.Pod) []workload.Unchecked {
	c := cmp.Or(pod.Constraints, &workload.Constraints{})
	unchecked := slices.Clone(c.Unchecked)
	if l.ownTermsGuess(pod, c.Affinity) || l.ownTermsGuess(pod, c.AntiAffinity) || l.bansGuess(pod) {
		unchecked = append(unchecked, workload.UncheckedNamespaceLabels)
	}
	return unchecked
}

// guesses reports whether picking the pod hangs on the labels of a namespace
// that the cluster does not list.
func (l *Layout) guesses(f *podFilter, pod *workload.Pod) bool {
	_, listed := l.givenNamespaces[pod.Namespace]
	return !listed && f.readsGivenLabels() && f.labels.Matches(pod.Labels) && !slices.Contains(f.namespaces, pod.Namespace)
}

func (l *Layout) ownTermsGuess(owner *workload.Pod, terms []workload.PodAffinityTerm) bool {
	for i := range terms {
		if terms[i].NamespaceSelector == nil {
			continue
		}
		filter := newPodFilter(owner, &terms[i])
		if filter.readsGivenLabels() && (l.guesses(&filter, owner) || l.guessesAboutResidents(&filter)) {
			return true
		}
	}
	return false
}

func (l *Layout) guessesAboutResidents(f *podFilter) bool {
	for _, s := range l.shelvesFor(f) {
		if slices.ContainsFunc(s.residents, func(r *resident) bool { return r.node != noSlot && l.guesses(f, r.pod) }) {
			return true
		}
	}
	return false
}

func (l *Layout) bansGuess(pod *workload.Pod) bool {
	if len(l.bans) == 0 {
		return false
	}
	for s := range l.shelvesOf(pod) {
		if slices.ContainsFunc(s.bans, func(b *ban) bool { return b.owners.above(0).size > 0 && l.guesses(&b.filter, pod) }) {
			return true
		}
	}
	return false
}

// readsGivenLabels reports whether f depends on namespace labels beyond the name.
func (f *podFilter) readsGivenLabels() bool {
	return f.namespaceSelector != nil && slices.ContainsFunc(f.namespaceSelector.MatchExpressions,
		func(e workload.Expression) bool { return e.Key != namespaceNameLabel })
}

func uncheckedNote(unchecked []workload.Unchecked) string {
	if len(unchecked) == 0 {
		return ""
	}
	names := make([]string, len(unchecked))
	for i, name := range unchecked {
		names[i] = string(name)
	}
	return " (not checked: " + strings.Join(names, ", ") + ")"
}

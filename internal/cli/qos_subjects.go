package cli

import (
	"slices"

	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

const podKind = "Pod"

// podSubject is a pod, or a workload's template.
type podSubject struct {
	subject
	pod *workload.Pod
}

// podsAndTemplates lists the pods, and then the template of each workload that
// stands for pods that are not in the input. Beside pods, a live workload never
// does: if it has none, it is scaled to zero or out of date.
func podsAndTemplates(cluster *workload.Cluster) []podSubject {
	index := owners.NewIndex(cluster)
	hasPods := map[*workload.Controller]bool{}
	unowned := map[string][]*workload.Pod{} // by namespace
	var subjects []podSubject
	for i := range cluster.Pods {
		pod := &cluster.Pods[i]
		subjects = append(subjects, podSubject{subject{podKind, pod.Ref}, pod})
		owner, _ := index.Find(pod.Namespace, pod.Owner)
		if owner == nil {
			unowned[pod.Namespace] = append(unowned[pod.Namespace], pod)
		}
		for owner != nil && !hasPods[owner] {
			hasPods[owner] = true
			owner, _ = index.Find(owner.Namespace, owner.Owner)
		}
	}
	for i := range cluster.Controllers {
		c := &cluster.Controllers[i]
		if owner, _ := index.Find(c.Namespace, c.Owner); owner != nil || hasPods[c] || c.UID != "" && len(cluster.Pods) > 0 {
			continue
		}
		// A Deployment's pods may be here without the ReplicaSet between them.
		if !slices.ContainsFunc(unowned[c.Namespace], func(pod *workload.Pod) bool { return c.Selector.Matches(pod.Labels) }) {
			subjects = append(subjects, podSubject{subject{c.Kind, c.Ref}, &c.Template})
		}
	}
	return subjects
}

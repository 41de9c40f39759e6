package doctor

import (
	"fmt"
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/setpoint/setpoint/workload"
)

// checkDeaths reports the first of a subject's pods that died in one way, and
// counts the others.
func (e *exam) checkDeaths() {
	type fate struct {
		subject *subject
		death   Death // without the message, which differs from pod to pod
	}
	victims := map[fate][]workload.Ref{}
	placementChecked := e.hasNodes()
	for i := range e.cluster.Pods {
		pod := &e.cluster.Pods[i]
		death, dead := e.deaths[pod.Ref]
		if dead && (death.Reason != corev1.PodReasonUnschedulable || !placementChecked) {
			death.Message = ""
			key := fate{e.subjectOf(pod), death}
			victims[key] = append(victims[key], pod.Ref)
		}
	}
	for key, pods := range victims {
		if slices.Contains(e.disabled[key.subject.object], key.death.Cause) {
			continue
		}
		first := slices.MinFunc(pods, workload.Ref.Compare)
		problem, fix := e.deaths[first].explain()
		if len(pods) > 1 {
			problem += fmt.Sprintf(", like %s of %s", count(int32(len(pods)-1), "more pod"), key.subject.object)
		}
		e.report(key.death.Cause, object{first, kindPod}, problem, fix)
	}
}

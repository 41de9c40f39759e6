package doctor

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"

	"github.com/setpoint/setpoint/workload"
)

// Death says how a pod, or one of its containers, died or failed to start.
type Death struct {
	// Cause is [PodOOMKilled], [PodEvicted] or [PodNeverStarted].
	Cause Rule
	// Container is empty if the whole pod died.
	Container string
	// Reason and Message are Kubernetes' own, from the pod's status.
	Reason, Message string
	// Limit is the resource of which a higher limit would help, or "" if none would.
	Limit workload.ResourceName
	// MemoryLimit is the one that held for a container that was killed for its
	// memory, or 0 if it had none.
	MemoryLimit workload.Quantity
}

const (
	reasonEvicted   = "Evicted"
	reasonOOMKilled = "OOMKilled"
)

// startFailures are the reasons for which a container waits or ends without running.
var startFailures = []string{
	"ErrImagePull", "ImagePullBackOff", "ErrImageNeverPull", "InvalidImageName", "ImageInspectError",
	"CreateContainerConfigError", "CreateContainerError", "RunContainerError", "StartError", "ContainerCannotRun",
}

// Autopsy reads a pod's status. It reports false for a pod that is well, and for
// one that failed by itself. A container that runs again after it was killed for
// its memory still counts. The exit code 137 alone does not: any SIGKILL gives it.
func Autopsy(pod *corev1.Pod) (Death, bool) {
	if pod == nil || pod.Status.Phase == corev1.PodSucceeded {
		return Death{}, false
	}
	status := &pod.Status
	switch death := (Death{Reason: status.Reason, Message: status.Message}); {
	case wasRejected(status):
		death.Cause = PodNeverStarted
		return death, true
	case status.Reason == reasonEvicted:
		death.Cause = PodEvicted
		if exceededStorageLimit(status.Message) {
			death.Limit = workload.EphemeralStorage
		}
		return death, true
	}
	containers := slices.Concat(status.InitContainerStatuses, status.ContainerStatuses)
	for _, examine := range []func(*corev1.Pod, *corev1.ContainerStatus) (Death, bool){oomKill, startFailure} {
		for i := range containers {
			if death, dead := examine(pod, &containers[i]); dead {
				return death, true
			}
		}
	}
	for _, c := range status.Conditions {
		if c.Type == corev1.PodScheduled && c.Status == corev1.ConditionFalse && c.Reason == corev1.PodReasonUnschedulable {
			return Death{Cause: PodNeverStarted, Reason: c.Reason, Message: c.Message}, true
		}
	}
	return Death{}, false
}

// wasRejected recognizes a pod that its kubelet did not admit. Under node
// pressure that, too, has the reason Evicted.
func wasRejected(status *corev1.PodStatus) bool {
	return strings.HasPrefix(status.Message, "Pod was rejected") || strings.HasPrefix(status.Reason, "OutOf") ||
		status.Reason == "UnexpectedAdmissionError" || status.Reason == "NodeAffinity"
}

// exceededStorageLimit knows the kubelet's messages for the limit of a container,
// of a pod and of an emptyDir.
func exceededStorageLimit(message string) bool {
	return strings.Contains(message, "exceeded its local ephemeral storage limit") ||
		strings.Contains(message, "exceeds the total limit") || strings.Contains(message, "exceeds the limit")
}

func oomKill(pod *corev1.Pod, c *corev1.ContainerStatus) (Death, bool) {
	end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated)
	// A limit too low for the runtime's own start ends as a StartError that says so.
	if end == nil || end.Reason != reasonOOMKilled && (end.Reason != "StartError" || !strings.Contains(end.Message, "OOM-killed")) {
		return Death{}, false
	}
	death := Death{Cause: PodOOMKilled, Container: c.Name, Reason: end.Reason, MemoryLimit: memoryLimit(pod, c.Name)}
	if death.MemoryLimit > 0 {
		death.Limit = workload.Memory
	}
	return death, true
}

func memoryLimit(pod *corev1.Pod, container string) workload.Quantity {
	var limit resource.Quantity
	if pod.Spec.Resources != nil {
		limit = *pod.Spec.Resources.Limits.Memory()
	}
	for _, c := range slices.Concat(pod.Spec.InitContainers, pod.Spec.Containers) {
		if own := c.Resources.Limits.Memory(); c.Name == container && !own.IsZero() {
			limit = *own
		}
	}
	return workload.Byte.Times(max(0, limit.Value()))
}

func startFailure(_ *corev1.Pod, c *corev1.ContainerStatus) (Death, bool) {
	death := Death{Cause: PodNeverStarted, Container: c.Name}
	if end := cmp.Or(c.State.Terminated, c.LastTerminationState.Terminated); end != nil {
		death.Reason, death.Message = end.Reason, end.Message
	} else if c.State.Waiting != nil {
		death.Reason, death.Message = c.State.Waiting.Reason, c.State.Waiting.Message
	}
	return death, c.State.Running == nil && slices.Contains(startFailures, death.Reason)
}

// String says what happened, and whether a higher limit would help.
func (d Death) String() string {
	problem, fix := d.explain()
	return problem + "; " + fix
}

func (d Death) explain() (problem, fix string) {
	const noHelp = "a higher limit would not help: "
	who, said := "the pod", d.Reason
	if d.Container != "" {
		who = "container " + d.Container
	}
	message := strings.TrimRight(d.Message, ". ")
	if message != "" {
		said += ": " + message
	}
	switch {
	case d.Cause == PodOOMKilled && d.Limit != "":
		return fmt.Sprintf("%s was OOM-killed under a memory limit of %s", who, d.MemoryLimit.Format(workload.Memory)),
			"a higher limit would help: raise limits.memory, unless the program leaks"
	case d.Cause == PodOOMKilled:
		return who + " was OOM-killed without a memory limit, so its node ran out of memory", noHelp + "raise requests.memory to what it uses"
	case d.Cause == PodEvicted && d.Limit != "":
		return "the pod was evicted for its own storage limit (" + message + ")", "a higher limit would help: raise limits.ephemeral-storage or the volume's sizeLimit"
	case d.Cause == PodEvicted:
		return "the pod was evicted under node pressure (" + cmp.Or(message, d.Reason) + ")", noHelp + "raise its requests to what it uses, or its priority"
	}
	return who + " never started (" + said + ")", noHelp + "remove that cause"
}

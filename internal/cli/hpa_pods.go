package cli

import (
	"maps"
	"slices"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/setpoint/setpoint/workload"
)

// packedPod is the part of a pod that an autoscaler reads, as protobuf: a few
// hundred bytes, where the API object takes many thousands.
type packedPod []byte

func pack(pod *corev1.Pod) (packedPod, error) {
	slim := corev1.Pod{
		ObjectMeta: metav1.ObjectMeta{UID: pod.UID, CreationTimestamp: pod.CreationTimestamp, DeletionTimestamp: pod.DeletionTimestamp},
		Spec: corev1.PodSpec{
			InitContainers: slimContainers(pod.Spec.InitContainers),
			Containers:     slimContainers(pod.Spec.Containers),
			Resources:      pod.Spec.Resources,
			Overhead:       pod.Spec.Overhead,
		},
		Status: corev1.PodStatus{Phase: pod.Status.Phase, StartTime: pod.Status.StartTime},
	}
	for _, c := range pod.Status.Conditions {
		if c.Type == corev1.PodReady {
			slim.Status.Conditions = append(slim.Status.Conditions,
				corev1.PodCondition{Type: c.Type, Status: c.Status, LastTransitionTime: c.LastTransitionTime})
		}
	}
	return slim.Marshal()
}

func slimContainers(containers []corev1.Container) []corev1.Container {
	slim := make([]corev1.Container, len(containers))
	for i := range containers {
		c := &containers[i]
		slim[i] = corev1.Container{Name: c.Name, Resources: c.Resources, RestartPolicy: c.RestartPolicy}
	}
	return slim
}

// dumpedPod is a pod, its PodMetrics, or both.
type dumpedPod struct {
	name    string
	labels  map[string]string
	pod     packedPod
	metrics []byte
	// autoscalers counts those that select the pod.
	autoscalers int
}

// hpaPods holds a dump's pods, and finds a target's without a scan of them all.
type hpaPods struct {
	byName      map[workload.Ref]*dumpedPod
	byNamespace map[string][]*dumpedPod
	byOwner     map[targetKey][]*dumpedPod
	// byLabel is filled for each namespace and key when first asked, by value.
	byLabel map[workload.Ref]map[string][]*dumpedPod
	// lastLabels are those of the pod before.
	lastLabels map[string]string
}

func newHPAPods() hpaPods {
	return hpaPods{
		byName:      map[workload.Ref]*dumpedPod{},
		byNamespace: map[string][]*dumpedPod{},
		byOwner:     map[targetKey][]*dumpedPod{},
		byLabel:     map[workload.Ref]map[string][]*dumpedPod{},
	}
}

func (p *hpaPods) entry(meta *metav1.ObjectMeta) *dumpedPod {
	ref := workload.Ref{Namespace: meta.Namespace, Name: meta.Name}
	if p.byName[ref] == nil {
		p.byName[ref] = &dumpedPod{name: meta.Name, labels: p.shared(meta.Labels)}
		p.byNamespace[ref.Namespace] = append(p.byNamespace[ref.Namespace], p.byName[ref])
	}
	return p.byName[ref]
}

// shared keeps one map for a run of pods with equal labels, as replicas come in a dump.
func (p *hpaPods) shared(labels map[string]string) map[string]string {
	if !maps.Equal(labels, p.lastLabels) {
		p.lastLabels = labels
	}
	return p.lastLabels
}

func (p *hpaPods) addPod(pod *corev1.Pod) (err error) {
	entry := p.entry(&pod.ObjectMeta)
	entry.labels = p.shared(pod.Labels)
	if owner := metav1.GetControllerOfNoCopy(pod); owner != nil {
		p.addOwned(entry, pod.Namespace, owner.Kind, owner.Name)
		// A Deployment names each ReplicaSet after itself and the template's hash.
		hash := pod.Labels[appsv1.DefaultDeploymentUniqueLabelKey]
		if name, ok := strings.CutSuffix(owner.Name, "-"+hash); ok && owner.Kind == "ReplicaSet" {
			p.addOwned(entry, pod.Namespace, "Deployment", name)
		}
	}
	entry.pod, err = pack(pod)
	return err
}

func (p *hpaPods) addOwned(entry *dumpedPod, namespace, kind, name string) {
	key := targetKey{workload.Ref{Namespace: namespace, Name: name}, kind}
	p.byOwner[key] = append(p.byOwner[key], entry)
}

func (p *hpaPods) addMetrics(metrics *metricsv1beta1.PodMetrics) (err error) {
	slim := metricsv1beta1.PodMetrics{Timestamp: metrics.Timestamp, Window: metrics.Window, Containers: metrics.Containers}
	p.entry(&metrics.ObjectMeta).metrics, err = slim.Marshal()
	return err
}

// matching returns the pods that a selector picks. An empty one picks none here.
func (p *hpaPods) matching(namespace string, selector *workload.Selector) []*dumpedPod {
	if len(selector.MatchLabels)+len(selector.MatchExpressions) == 0 {
		return nil
	}
	candidates := p.byNamespace[namespace]
	for key, value := range selector.MatchLabels {
		if labelled := p.labelled(namespace, key)[value]; len(labelled) < len(candidates) {
			candidates = labelled
		}
	}
	return slices.DeleteFunc(slices.Clone(candidates), func(pod *dumpedPod) bool { return !selector.Matches(pod.labels) })
}

func (p *hpaPods) labelled(namespace, key string) map[string][]*dumpedPod {
	ref := workload.Ref{Namespace: namespace, Name: key}
	if p.byLabel[ref] == nil {
		byValue := map[string][]*dumpedPod{}
		for _, pod := range p.byNamespace[namespace] {
			if value, ok := pod.labels[key]; ok {
				byValue[value] = append(byValue[value], pod)
			}
		}
		p.byLabel[ref] = byValue
	}
	return p.byLabel[ref]
}

// unpack returns the API objects. Where only metrics were dumped, standIn is the
// pod, unless it is nil.
func unpack(dumped []*dumpedPod, standIn packedPod) (pods []*corev1.Pod, metrics []metricsv1beta1.PodMetrics, err error) {
	for _, entry := range dumped {
		packed := entry.pod
		if packed == nil {
			packed = standIn
		}
		if packed != nil {
			pod := new(corev1.Pod)
			if err := pod.Unmarshal(packed); err != nil {
				return nil, nil, err
			}
			pod.Name = entry.name
			pods = append(pods, pod)
		}
		if entry.metrics != nil {
			var sample metricsv1beta1.PodMetrics
			if err := sample.Unmarshal(entry.metrics); err != nil {
				return nil, nil, err
			}
			sample.Name = entry.name
			metrics = append(metrics, sample)
		}
	}
	return pods, metrics, nil
}

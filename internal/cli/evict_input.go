package cli

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	stats "k8s.io/kubelet/pkg/apis/stats/v1alpha1"
	metricsv1beta1 "k8s.io/metrics/pkg/apis/metrics/v1beta1"

	"github.com/setpoint/setpoint/eviction"
	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// nodeInput is what the files say about one node.
type nodeInput struct {
	name    string
	listed  bool
	pods    []*corev1.Pod
	summary *stats.Summary
	// workingSets come from PodMetrics, which do not name their node.
	workingSets map[workload.Ref]workload.Quantity
	// snapshot holds the same pods, to give them the priority of their class.
	snapshot kube.Snapshot
}

func (a *app) observeNode(name string, signal eviction.Signal) (eviction.Observation, error) {
	node := &nodeInput{name: name, workingSets: map[workload.Ref]workload.Quantity{}}
	if err := a.read(node.add); err != nil {
		return eviction.Observation{}, err
	}
	switch {
	case !node.listed && node.summary == nil && len(node.pods) == 0:
		return eviction.Observation{}, fmt.Errorf("the input has no node %q, and no pod on it", name)
	case len(node.pods) == 0:
		a.warn("the input has no pod on %s", name)
	case node.summary == nil:
		node.summary = node.summaryFromMetrics(signal)
		basis := "priority alone"
		if len(node.summary.Pods) > 0 {
			basis = "their PodMetrics, which count only containers"
		}
		a.warn("the input has no stats summary of %s, so pods go by %s; "+
			"add the output of: kubectl get --raw /api/v1/nodes/%[1]s/proxy/stats/summary", name, basis)
	}
	if node.summary == nil {
		node.summary = &stats.Summary{}
	}
	observation, err := kube.EvictionObservation(node.summary, node.pods)
	if err != nil {
		return eviction.Observation{}, err
	}
	// Both lists are in the order of the input, which has no pod twice.
	for i, admitted := range node.snapshot.Cluster().Pods {
		observation.Pods[i].Pod.Priority = admitted.Priority
	}
	return observation, nil
}

func (n *nodeInput) add(object input.Object) error {
	switch value := object.Value.(type) {
	case *corev1.Node:
		n.listed = n.listed || value.Name == n.name
	case *schedulingv1.PriorityClass:
		return n.snapshot.Add(value)
	case *corev1.Pod:
		if value.Spec.NodeName == n.name {
			n.pods = append(n.pods, value)
			return n.snapshot.Add(value)
		}
	case *metricsv1beta1.PodMetrics:
		return n.addMetrics(value)
	case *stats.Summary:
		if value.Node.NodeName == n.name || value.Node.NodeName == "" && n.summary == nil {
			n.summary = value
		}
	}
	return nil
}

func (n *nodeInput) addMetrics(metrics *metricsv1beta1.PodMetrics) error {
	ref := workload.Ref{Namespace: metrics.Namespace, Name: metrics.Name}
	for _, container := range metrics.Containers {
		usage, err := kube.Resources(container.Usage)
		if err != nil {
			return invalid.Within("containers["+container.Name+"].usage", err)
		}
		n.workingSets[ref] = n.workingSets[ref].Add(usage.Get(workload.Memory))
	}
	return nil
}

// summaryFromMetrics stands in for the kubelet's summary. PodMetrics say nothing
// of disks or processes.
func (n *nodeInput) summaryFromMetrics(signal eviction.Signal) *stats.Summary {
	summary := &stats.Summary{}
	if signal.Condition() != eviction.MemoryPressure {
		return summary
	}
	for _, pod := range n.pods {
		if workingSet, ok := n.workingSets[workload.Ref{Namespace: pod.Namespace, Name: pod.Name}]; ok {
			bytes := uint64(workingSet.Value())
			summary.Pods = append(summary.Pods, stats.PodStats{
				PodRef: stats.PodReference{Namespace: pod.Namespace, Name: pod.Name},
				Memory: &stats.MemoryStats{WorkingSetBytes: &bytes},
			})
		}
	}
	return summary
}

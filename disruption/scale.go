package disruption

import (
	"fmt"
	"math"
	"strings"

	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// Assumption is the scale taken for an owner that the cluster lacks.
type Assumption struct {
	// Missing is the owner that is not there.
	Missing workload.Owner
	Scale   int32
	Basis   Basis
}

// Basis is what an [Assumption] rests on.
type Basis string

// The bases of an assumption, best first.
const (
	// FromDeployment: a ReplicaSet is missing, and its name is that of a
	// Deployment followed by the pods' template hash.
	FromDeployment Basis = "Deployment"
	// FromReplicaSets: a Deployment is missing, and its ReplicaSets are added up.
	FromReplicaSets Basis = "ReplicaSets"
	// FromPods: the owner's pods are counted, but for those that it has replaced.
	FromPods Basis = "Pods"
)

func (a Assumption) String() string {
	source := "the number of its pods"
	switch a.Basis {
	case FromDeployment:
		source = "that of the Deployment it is named after"
	case FromReplicaSets:
		source = "the sum of its ReplicaSets"
	}
	return fmt.Sprintf("%s %s is not in the input: assumed a scale of %d, %s", a.Missing.Kind, a.Missing.Name, a.Scale, source)
}

// scales finds the scale behind a pod.
type scales struct {
	cluster *workload.Cluster
	index   owners.Index
	// owned is, for each owner, its live pods or the replicas of its ReplicaSets.
	// It is counted when the first owner is missed.
	owned map[owners.Key]int64
}

// scale is the size of one workload. Several ReplicaSets lead to the same one.
type scale struct {
	of       owners.Key
	replicas int32
	// missing is the owner that could not be found, and basis is what stood in
	// for it. Without a basis the scale cannot be had.
	missing workload.Owner
	basis   Basis
}

func newScales(cluster *workload.Cluster) *scales {
	return &scales{cluster: cluster, index: owners.NewIndex(cluster)}
}

// expect sets ExpectedPods to the sum of the scales behind the status's pods, and
// reports whether all of them could be had.
func (s *scales) expect(status *Status) bool {
	var total int64
	seenOwners, counted := map[workload.Owner]bool{}, map[owners.Key]bool{}
	for _, pod := range status.Pods {
		if pod.Owner.Kind == "" {
			status.Unmanaged++
			continue
		}
		if seenOwners[pod.Owner] {
			continue
		}
		seenOwners[pod.Owner] = true
		found := s.behind(pod)
		if found.missing.Kind != "" && found.basis == "" {
			status.Unscalable = found.missing
			return false
		}
		if counted[found.of] {
			continue
		}
		counted[found.of] = true
		total += int64(found.replicas)
		if found.basis != "" {
			status.Assumed = append(status.Assumed, Assumption{found.missing, found.replicas, found.basis})
		}
	}
	status.ExpectedPods = int32(min(total, math.MaxInt32))
	return true
}

func (s *scales) behind(pod *workload.Pod) scale {
	if !hasScale(pod.Owner) {
		return scale{missing: pod.Owner}
	}
	key := owners.KeyOf(pod.Namespace, pod.Owner)
	owner, gone := s.index.Find(pod.Namespace, pod.Owner)
	switch {
	case gone:
		return scale{missing: pod.Owner}
	case owner == nil:
		return s.assume(pod)
	case !key.Is(owners.ReplicaSet) || !owners.KeyOf(pod.Namespace, owner.Owner).Is(owners.Deployment):
		return scale{of: key, replicas: owner.Scale()}
	}

	deploymentKey := owners.KeyOf(pod.Namespace, owner.Owner)
	deployment, gone := s.index.Find(pod.Namespace, owner.Owner)
	switch {
	case gone:
		// The controller falls back on the ReplicaSet's scale subresource.
		return scale{of: key, replicas: owner.Scale()}
	case deployment == nil:
		return scale{deploymentKey, s.count(deploymentKey), owner.Owner, FromReplicaSets}
	}
	return scale{of: deploymentKey, replicas: deployment.Scale()}
}

// assume stands in for a pod's own owner.
func (s *scales) assume(pod *workload.Pod) scale {
	key := owners.KeyOf(pod.Namespace, pod.Owner)
	name, hashed := strings.CutSuffix(pod.Owner.Name, "-"+pod.Labels["pod-template-hash"])
	if key.Is(owners.ReplicaSet) && hashed {
		named := workload.Owner{Kind: owners.Deployment, Name: name}
		if deployment, _ := s.index.Find(pod.Namespace, named); deployment != nil {
			return scale{owners.KeyOf(pod.Namespace, named), deployment.Scale(), pod.Owner, FromDeployment}
		}
	}
	return scale{key, s.count(key), pod.Owner, FromPods}
}

func (s *scales) count(owner owners.Key) int32 {
	if s.owned == nil {
		s.owned = map[owners.Key]int64{}
		for i := range s.cluster.Pods {
			if pod := &s.cluster.Pods[i]; !superseded(pod) {
				s.owned[owners.KeyOf(pod.Namespace, pod.Owner)]++
			}
		}
		for i := range s.cluster.Controllers {
			if c := &s.cluster.Controllers[i]; c.Kind == owners.ReplicaSet {
				s.owned[owners.KeyOf(c.Namespace, c.Owner)] += int64(c.Scale())
			}
		}
	}
	return int32(min(s.owned[owner], math.MaxInt32))
}

// superseded reports whether the pod's owner no longer counts it. A StatefulSet does to
// the end, because the replacement has to wait for the pod's name.
func superseded(pod *workload.Pod) bool {
	return (pod.Terminating() || pod.Phase.Terminal()) && pod.Owner.Kind != owners.StatefulSet
}

// hasScale reports whether the owner's kind has a scale subresource. A custom
// resource is taken to have one.
func hasScale(owner workload.Owner) bool {
	key := owners.KeyOf("", owner)
	return !key.Is(owners.DaemonSet) && !key.Is(owners.Job) && !key.Is(owners.CronJob) && !key.Is(owners.Node)
}

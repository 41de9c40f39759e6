package nodescale

import (
	"cmp"
	"slices"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

const toBeDeletedTaint = "ToBeDeletedByClusterAutoscaler"

// survey is the cluster as the autoscaler sees it, without pods that have ended.
type survey struct {
	config  *Config
	cluster *workload.Cluster
	sites   []*site       // by name
	groups  []*groupState // by name
	// residents holds the pods of all sites in the cluster's order, in which the
	// replicas of a workload are usually together. Going over them so is much faster.
	residents []resident
	// waiting holds the pods that need a node, highest priority first: those that
	// have none, and those on a node that is being deleted.
	waiting []*workload.Pod
	// passedOver holds the pending pods that the autoscaler does nothing for.
	passedOver []Unhelped
}

type resident struct {
	pod *workload.Pod
	at  *site
}

// site is a node with its pods.
type site struct {
	node  *workload.Node
	group *groupState // nil if it is in none
	// The autoscaler does not see the expendable pods.
	pods, expendable []*workload.Pod
	// rulings is filled in by scale-down.
	rulings []ruling
}

func takeSurvey(config *Config, cluster *workload.Cluster) (*survey, error) {
	if cluster == nil {
		return nil, invalid.Field("cluster", "must not be nil")
	}
	if err := config.Validate(); err != nil {
		return nil, err
	}
	s := &survey{config: config, cluster: cluster, sites: make([]*site, len(cluster.Nodes))}
	s.residents = make([]resident, 0, len(cluster.Pods))
	byName := make(map[string]*site, len(cluster.Nodes))
	for i := range cluster.Nodes {
		s.sites[i] = &site{node: &cluster.Nodes[i]}
		byName[cluster.Nodes[i].Name] = s.sites[i]
	}
	for i := range cluster.Pods {
		switch pod := &cluster.Pods[i]; {
		case pod.Phase.Terminal():
		case pod.Node == "":
			s.addPending(pod)
		case byName[pod.Node] != nil:
			s.addResident(pod, byName[pod.Node])
		}
	}
	s.sort()
	var err error
	s.groups, err = assignGroups(config.Groups, s.sites)
	return s, err
}

func (s *survey) addPending(pod *workload.Pod) {
	switch {
	case pod.Terminating() || isDaemon(pod):
	case s.config.expendable(pod):
		s.passedOver = append(s.passedOver, Unhelped{Pod: pod, Reason: Expendable})
	case pod.Constraints != nil && slices.Contains(pod.Constraints.Unchecked, workload.UncheckedSchedulingGates):
		s.passedOver = append(s.passedOver, Unhelped{Pod: pod, Reason: SchedulingGated})
	default:
		s.waiting = append(s.waiting, pod)
	}
}

func (s *survey) addResident(pod *workload.Pod, at *site) {
	if s.config.expendable(pod) {
		at.expendable = append(at.expendable, pod)
		return
	}
	at.pods = append(at.pods, pod)
	s.residents = append(s.residents, resident{pod, at})
	if at.beingDeleted() && !pod.Terminating() && !boundToNode(pod) {
		s.waiting = append(s.waiting, pod)
	}
}

func (s *survey) sort() {
	slices.SortFunc(s.sites, func(a, b *site) int { return cmp.Compare(a.node.Name, b.node.Name) })
	for _, at := range s.sites {
		slices.SortFunc(at.expendable, byName)
	}
	slices.SortFunc(s.waiting, func(a, b *workload.Pod) int {
		return cmp.Or(cmp.Compare(b.Priority, a.Priority), byName(a, b))
	})
}

// layOut builds a Layout that tries the nodes in the given order, and takes no
// pod on a node that is not Ready or is being deleted.
func (s *survey) layOut(order []*site) (*capacity.Layout, error) {
	layout, err := capacity.NewLayout(&workload.Cluster{Namespaces: s.cluster.Namespaces})
	if err != nil {
		return nil, err
	}
	for _, at := range order {
		if err := cmp.Or(layout.AddNode(at.node), layout.SetClosed(at.node.Name, !at.takesPods())); err != nil {
			return nil, err
		}
	}
	for _, r := range s.residents {
		if r.at.beingDeleted() {
			continue // its pods are among the waiting
		}
		if err := layout.AddPod(r.pod, r.at.node.Name); err != nil {
			return nil, err
		}
	}
	return layout, nil
}

func (s *site) beingDeleted() bool { return hasDeletionTaint(s.node) }

func hasDeletionTaint(node *workload.Node) bool {
	return slices.ContainsFunc(node.Taints, func(t workload.Taint) bool { return t.Key == toBeDeletedTaint })
}

func (s *site) takesPods() bool { return !s.node.NotReady && !s.beingDeleted() }

func isDaemon(pod *workload.Pod) bool {
	return pod.Owner.Kind == owners.DaemonSet || pod.Removal.Daemon
}

// boundToNode reports whether the pod comes and goes with its node.
func boundToNode(pod *workload.Pod) bool { return pod.Static || isDaemon(pod) }

func byName(a, b *workload.Pod) int { return a.Compare(b.Ref) }

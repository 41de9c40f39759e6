package nodescale

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/disruption"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

const systemNamespace = "kube-system"

// podRules decides what each pod means for the removal of its node.
type podRules struct {
	config    *DownConfig
	now       time.Time
	index     owners.Index
	budgetsOf map[*workload.Pod][]*account
}

// account is what a budget has left, as the plan spends it.
type account struct {
	workload.Ref
	left int64
	// allowsAny is how the budget stood before the plan.
	allowsAny bool
}

func newPodRules(config *DownConfig, cluster *workload.Cluster, now time.Time) (*podRules, error) {
	statuses, err := disruption.Statuses(cluster, now)
	if err != nil {
		return nil, err
	}
	selected := 0
	for i := range statuses {
		selected += len(statuses[i].Pods)
	}
	rules := &podRules{config, now, owners.NewIndex(cluster), make(map[*workload.Pod][]*account, selected)}
	for i := range statuses {
		allowed := statuses[i].DisruptionsAllowed
		alone := []*account{{statuses[i].Budget.Ref, int64(allowed), allowed > 0}}
		for _, pod := range statuses[i].Pods {
			if earlier := rules.budgetsOf[pod]; earlier != nil {
				rules.budgetsOf[pod] = slices.Concat(earlier, alone)
			} else {
				rules.budgetsOf[pod] = alone
			}
		}
	}
	return rules, nil
}

// ruling is what the first rule that matches says about a pod.
type ruling struct {
	pod     *workload.Pod
	budgets []*account
	// moves is true if the pod needs another node, once nothing blocks it.
	moves bool
	// blocks is empty if the pod lets its node go, as far as it alone can tell.
	blocks Reason
	// asksBudgets is true if no rule before the budgets' matched.
	asksBudgets bool
}

// ruleOnAll gives each site the rulings on those of its pods that matter.
func (r *podRules) ruleOnAll(residents []resident) {
	for _, resident := range residents {
		pod, at, budgets := resident.pod, resident.at, r.budgetsOf[resident.pod]
		if ruling := r.rule(pod, len(budgets) > 0); ruling.moves || ruling.blocks != "" {
			ruling.pod, ruling.budgets = pod, budgets
			at.rulings = append(slices.Grow(at.rulings, len(at.pods)-len(at.rulings)), ruling)
		}
	}
}

func (r *podRules) rule(pod *workload.Pod, budgeted bool) ruling {
	if pod.Static || longTerminating(pod, r.now) {
		return ruling{}
	}
	if reason := r.ownerObjects(pod); reason != "" {
		return ruling{moves: reason == MinReplicasReached, blocks: reason}
	}
	unbudgetedSystemPod := !r.config.EvictSystemPods && pod.Namespace == systemNamespace && !budgeted
	switch {
	case isDaemon(pod):
		return ruling{}
	case pod.Removal.SafeToEvict == workload.EvictAlways:
		return ruling{moves: true}
	case pod.Removal.SafeToEvict == workload.EvictOnCompletion:
		return ruling{blocks: BlockedByOnCompletionPod}
	case !r.replicated(pod):
		return ruling{moves: true, blocks: NotReplicated}
	case unbudgetedSystemPod && (pod.Created.IsZero() || !r.now.After(r.comesOfAge(pod))):
		return ruling{moves: true, blocks: UnmovableKubeSystemPod}
	case unbudgetedSystemPod:
		return ruling{moves: true}
	case pod.Removal.SafeToEvict == workload.EvictNever:
		return ruling{moves: true, blocks: NotSafeToEvictAnnotation}
	case pod.Removal.LocalStorage && !r.config.EvictLocalStorage:
		return ruling{moves: true, blocks: LocalStorageRequested}
	}
	return ruling{moves: true, asksBudgets: true}
}

// ownerObjects is the rule of minimum replicas. An owner that the cluster merely
// leaves out is taken to exist and to be large enough.
func (r *podRules) ownerObjects(pod *workload.Pod) Reason {
	key := owners.KeyOf(pod.Namespace, pod.Owner)
	counted := key.Is(owners.ReplicaSet) || key.Is(owners.ReplicationController)
	listed := counted || key.Is(owners.DaemonSet) || key.Is(owners.Job) || key.Is(owners.StatefulSet)
	if r.config.EvictCustomControllerPods || !listed {
		return ""
	}
	switch owner, gone := r.index.Find(pod.Namespace, pod.Owner); {
	case gone:
		return ControllerNotFound
	case counted && owner != nil && owner.Scale() < r.config.MinReplicas:
		return MinReplicasReached
	}
	return ""
}

func (r *podRules) replicated(pod *workload.Pod) bool {
	switch pod.Owner.Kind {
	case owners.ReplicaSet, owners.ReplicationController, owners.StatefulSet, owners.Job:
		return true
	}
	return pod.Owner.Kind != "" && r.config.EvictCustomControllerPods
}

func (r *podRules) comesOfAge(pod *workload.Pod) time.Time {
	return pod.Created.Add(r.config.SystemPodAge.Or(defaultSystemPodAge))
}

// obstacles returns what the pods hold against their node's removal, with the budgets
// as the plan has left them so far.
func (r *podRules) obstacles(rulings []ruling) (obstacles []Obstacle) {
	for _, ruling := range rulings {
		if ruling.blocks != "" {
			obstacles = append(obstacles, r.obstacle(ruling.pod, ruling.blocks))
		}
		if ruling.asksBudgets {
			obstacles = appendSpentBudgets(obstacles, ruling)
		}
	}
	for i := range obstacles {
		slices.SortFunc(obstacles[i].Pods, byName)
	}
	slices.SortFunc(obstacles, func(a, b Obstacle) int {
		return cmp.Or(byName(a.Pods[0], b.Pods[0]), a.Budget.Compare(b.Budget))
	})
	return obstacles
}

// movers returns the pods that would need another node.
func movers(rulings []ruling) []*workload.Pod {
	pods := make([]*workload.Pod, 0, len(rulings))
	for _, ruling := range rulings {
		if ruling.moves {
			pods = append(pods, ruling.pod)
		}
	}
	return pods
}

func (r *podRules) obstacle(pod *workload.Pod, reason Reason) Obstacle {
	obstacle := Obstacle{Reason: reason, Pods: []*workload.Pod{pod}}
	switch {
	case reason == MinReplicasReached:
		obstacle.Count = int64(r.config.MinReplicas)
	case reason == UnmovableKubeSystemPod && !pod.Created.IsZero():
		obstacle.Until = r.comesOfAge(pod)
	}
	return obstacle
}

// appendSpentBudgets gathers the pods of one budget in one obstacle. A budget with
// a single disruption left blocks none of them: they can go one after another.
func appendSpentBudgets(obstacles []Obstacle, ruling ruling) []Obstacle {
	for _, budget := range ruling.budgets {
		if budget.left >= 1 {
			continue
		}
		at := slices.IndexFunc(obstacles, func(o Obstacle) bool { return o.Reason == NotEnoughPdb && o.Budget == budget.Ref })
		if at < 0 {
			at = len(obstacles)
			obstacles = append(obstacles, Obstacle{Reason: NotEnoughPdb, Budget: budget.Ref, SpentByPlan: budget.allowsAny, Count: 1 - budget.left})
		}
		obstacles[at].Pods = append(obstacles[at].Pods, ruling.pod)
	}
	return obstacles
}

// spend charges the pods to their budgets, and reports whether the eviction API
// would refuse one of them if they were all evicted at once.
func spend(rulings []ruling) (risky bool) {
	for _, ruling := range rulings {
		for _, budget := range ruling.budgets {
			budget.left--
			risky = risky || budget.left < 0 || len(ruling.budgets) > 1
		}
	}
	return risky
}

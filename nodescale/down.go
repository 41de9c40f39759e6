package nodescale

import (
	"cmp"
	"slices"
	"time"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// ScaleDown plans which nodes can go, all of them together: budgets, group
// minimums and the room on other nodes are shared across the plan. It tries empty
// nodes first, and then the least utilized, by name. It leaves out the timers,
// which [Step] adds. now ages system pods and terminating pods.
func ScaleDown(config Config, cluster *workload.Cluster, now time.Time) (DownPlan, error) {
	return planDown(&config, cluster, State{}, now)
}

// shrinkage is a scale-down in the making.
type shrinkage struct {
	*survey
	rules  *podRules
	layout *capacity.Layout
	// moves holds every placement in order, and guests the same pods by node.
	moves  []Move
	guests map[string][]*workload.Pod
	plan   DownPlan
}

// candidate is a node before the plan has touched anything.
type candidate struct {
	*site
	utilization Utilization
	// obstacles are the node's own. Its pods' change as budgets are spent.
	obstacles []Obstacle
	rank      rank
}

// rank is how likely a node is to go.
type rank int

const (
	rankEmpty rank = iota
	// rankUnneededBefore keeps the plan from trading a node whose timer is running
	// for another that is as good.
	rankUnneededBefore
	rankPossible
	rankBlocked
)

func planDown(config *Config, cluster *workload.Cluster, state State, now time.Time) (DownPlan, error) {
	d, err := shrink(config, cluster, state, now)
	if err != nil {
		return DownPlan{}, err
	}
	return d.finish(), nil
}

func shrink(config *Config, cluster *workload.Cluster, state State, now time.Time) (*shrinkage, error) {
	s, err := takeSurvey(config, cluster)
	if err != nil {
		return nil, err
	}
	d := &shrinkage{survey: s, guests: map[string][]*workload.Pod{}}
	if d.rules, err = newPodRules(&config.Down, cluster, now); err != nil {
		return nil, err
	}
	d.rules.ruleOnAll(s.residents)
	candidates := d.rankCandidates(state)
	if err := d.prepareLayout(candidates); err != nil {
		return nil, err
	}
	for i := range candidates {
		if err := d.decide(&candidates[i]); err != nil {
			return nil, err
		}
	}
	return d, nil
}

func (d *shrinkage) rankCandidates(state State) []candidate {
	for _, at := range d.sites {
		if at.group != nil && at.beingDeleted() {
			at.group.size--
		}
	}
	candidates := make([]candidate, len(d.sites))
	for i, at := range d.sites {
		load := loadOf(at, &d.config.Down, d.rules.now)
		c := candidate{site: at, utilization: load.utilization(), obstacles: d.ownObstacles(at, &load)}
		c.rank = d.rankOf(&c, state)
		candidates[i] = c
	}
	slices.SortStableFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), cmp.Compare(a.utilization.Share, b.utilization.Share))
	})
	return candidates
}

func (d *shrinkage) rankOf(c *candidate, state State) rank {
	_, timerRuns := state.unneededSince[c.node.Name]
	switch {
	case len(c.obstacles) > 0 || len(d.rules.obstacles(c.rulings)) > 0:
		return rankBlocked
	case len(c.rulings) == 0:
		return rankEmpty
	case timerRuns:
		return rankUnneededBefore
	}
	return rankPossible
}

// ownObstacles come in the order in which the autoscaler looks.
func (d *shrinkage) ownObstacles(at *site, load *load) []Obstacle {
	switch {
	case at.group == nil:
		return []Obstacle{{Reason: NotAutoscaled}}
	case at.beingDeleted():
		return []Obstacle{{Reason: CurrentlyBeingDeleted}}
	}
	obstacles := appendMinimum(nil, at.group)
	if at.node.ScaleDownDisabled {
		obstacles = append(obstacles, Obstacle{Reason: ScaleDownDisabledAnnotation})
	}
	if at.node.NotReady && d.config.Down.KeepUnready {
		obstacles = append(obstacles, Obstacle{Reason: ScaleDownUnreadyDisabled})
	}
	switch {
	case at.node.Allocatable.CPU == 0 || at.node.Allocatable.Memory == 0:
		obstacles = append(obstacles, Obstacle{Reason: NoAllocatable})
	case load.utilization().Share > load.threshold:
		obstacles = append(obstacles, Obstacle{Reason: NotUnderutilized, Amount: load.excess(), Threshold: load.threshold})
	}
	return obstacles
}

// appendMinimum adds the group's minimum if it is reached and not yet listed.
func appendMinimum(obstacles []Obstacle, group *groupState) []Obstacle {
	listed := len(obstacles) > 0 && obstacles[0].Reason == NodeGroupMinSizeReached
	if listed || headroom(group.Min, group.size) > 0 {
		return obstacles
	}
	return append(obstacles, Obstacle{Reason: NodeGroupMinSizeReached, Count: int64(group.size) - 1})
}

// prepareLayout makes the nodes that are least likely to go the first to get pods,
// and keeps room for the pods that are already waiting.
func (d *shrinkage) prepareLayout(candidates []candidate) (err error) {
	order := make([]*site, 0, len(candidates))
	for _, c := range slices.Backward(candidates) {
		order = append(order, c.site)
	}
	if d.layout, err = d.layOut(order); err != nil {
		return err
	}
	moves, _, err := seatAll(d.layout, d.waiting)
	d.welcome(moves)
	return err
}

func (d *shrinkage) welcome(moves []Move) {
	for _, move := range moves {
		d.guests[move.To] = append(d.guests[move.To], move.Pod)
	}
	d.moves = append(d.moves, moves...)
}

// decide looks for room even where something else keeps the node, so that the list
// of obstacles is complete. A node that is too full is the exception: which pods need
// room depends on which are taken off it first.
func (d *shrinkage) decide(c *candidate) (err error) {
	if c.group == nil || c.beingDeleted() {
		d.keep(c, c.obstacles)
		return nil
	}
	obstacles := slices.Concat(c.obstacles, d.rules.obstacles(c.rulings))
	if slices.ContainsFunc(obstacles, func(o Obstacle) bool { return o.Reason == NotUnderutilized }) {
		d.keep(c, appendMinimum(obstacles, c.group))
		return nil
	}
	var moves []Move
	d.layout.Try(func() bool {
		var homeless []*workload.Pod
		moves, homeless, err = d.evacuate(c.node, append(movers(c.rulings), d.guests[c.node.Name]...))
		if len(homeless) > 0 {
			slices.SortFunc(homeless, byName)
			obstacles = append(obstacles, Obstacle{Reason: NoPlaceToMovePods, Pods: homeless, Amount: totalRequests(homeless)})
		}
		obstacles = appendMinimum(obstacles, c.group)
		return len(obstacles) == 0
	})
	if len(obstacles) > 0 {
		d.keep(c, obstacles)
	} else {
		d.welcome(moves)
		d.remove(c)
	}
	return err
}

// evacuate takes a node out of the Layout and seats the pods on the others.
func (d *shrinkage) evacuate(node *workload.Node, pods []*workload.Pod) (moves []Move, homeless []*workload.Pod, err error) {
	if err := d.layout.RemoveNode(node.Name); err != nil {
		return nil, nil, err
	}
	pods = largestFirst(pods, node)
	if !slices.ContainsFunc(pods, dependsOnOthers) {
		return seatAll(d.layout, pods)
	}
	// A node stays in the cluster while it drains, tainted and ever emptier, and so
	// still counts as a domain to spread over.
	draining := *node
	draining.Taints = append(slices.Clip(node.Taints), workload.Taint{Key: toBeDeletedTaint, Effect: workload.NoSchedule})
	if err := cmp.Or(d.layout.AddNode(&draining), d.layout.SetClosed(node.Name, true)); err != nil {
		return nil, nil, err
	}
	moves, homeless, err = seatAll(d.layout, pods)
	return moves, homeless, cmp.Or(err, d.layout.RemoveNode(node.Name))
}

func (d *shrinkage) keep(c *candidate, obstacles []Obstacle) {
	needed := Needed{Node: c.node, Utilization: c.utilization, Obstacles: obstacles}
	if c.group != nil {
		needed.Group = c.group.Name
	}
	d.plan.Needed = append(d.plan.Needed, needed)
}

func (d *shrinkage) remove(c *candidate) {
	c.group.size--
	unneeded := Unneeded{
		Node: c.node, Group: c.group.Name, Utilization: c.utilization,
		Expendable: c.expendable, Risky: spend(c.rulings),
	}
	for _, pod := range movers(c.rulings) {
		unneeded.Moves = append(unneeded.Moves, Move{Pod: pod})
		unneeded.Grace = max(unneeded.Grace, min(pod.Removal.Grace(), d.config.Down.MaxGrace.Or(defaultMaxGrace)))
	}
	sortMoves(unneeded.Moves)
	d.plan.Unneeded = append(d.plan.Unneeded, unneeded)
}

// finish fills in the destinations, which are known only now: a pod may have been
// put on a node that was removed in its turn.
func (d *shrinkage) finish() DownPlan {
	homes := make(map[*workload.Pod]string, len(d.moves))
	for _, move := range d.moves {
		homes[move.Pod] = move.To
	}
	for _, unneeded := range d.plan.Unneeded {
		for i := range unneeded.Moves {
			unneeded.Moves[i].To = homes[unneeded.Moves[i].Pod]
		}
	}
	slices.SortFunc(d.plan.Needed, func(a, b Needed) int { return cmp.Compare(a.Node.Name, b.Node.Name) })
	return d.plan
}

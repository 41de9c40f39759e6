package nodescale

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// nodeStartupTime is how long a new node that is not Ready counts as on its way.
const nodeStartupTime = 15 * time.Minute

// ScaleUp plans nodes for the pods that have none. Pods first take what room the
// cluster and its upcoming nodes have. Each group then packs the rest onto new
// nodes, largest first, and the expanders choose one group. That repeats until no
// group can help. now tells a node that is starting from one that is broken.
func ScaleUp(config Config, cluster *workload.Cluster, now time.Time) (UpPlan, error) {
	g, err := grow(&config, cluster, now)
	if err != nil {
		return UpPlan{}, err
	}
	return g.finish()
}

func grow(config *Config, cluster *workload.Cluster, now time.Time) (*growth, error) {
	s, err := takeSurvey(config, cluster)
	if err != nil {
		return nil, err
	}
	g, err := newGrowth(s, now)
	if err != nil {
		return nil, err
	}
	for grown := true; grown; {
		if err := g.seatWaiting(); err != nil {
			return nil, err
		}
		if grown, err = g.growOnce(); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// growth is a scale-up in the making.
type growth struct {
	*survey
	layout    *capacity.Layout
	templates map[*groupState]*template
	// open names the nodes that take pods, total counts all nodes, and added counts
	// each group's new ones.
	open    []string
	total   int32
	added   map[*groupState]int32
	chooser chooser
	plan    UpPlan
}

func newGrowth(s *survey, now time.Time) (*growth, error) {
	layout, err := s.layOut(s.sites)
	if err != nil {
		return nil, err
	}
	g := &growth{
		survey: s, layout: layout, total: int32(len(s.sites)),
		templates: map[*groupState]*template{}, added: map[*groupState]int32{},
		chooser: chooser{config: &s.config.Up, random: rand.NewPCG(s.config.Up.Seed, 0)},
	}
	for _, at := range s.sites {
		if at.takesPods() {
			g.open = append(g.open, at.node.Name)
		}
	}
	g.chooser.clusterNodes = int32(len(g.open))
	daemonSets := daemonSetPods(s.cluster)
	for _, group := range s.groups {
		g.templates[group] = templateOf(group, daemonSets)
		if err := g.addUpcoming(group, now); err != nil {
			return nil, err
		}
	}
	return g, nil
}

// addUpcoming stands in for the nodes that are asked for or still starting.
func (g *growth) addUpcoming(group *groupState, now time.Time) error {
	g.total += group.Upcoming
	t, upcoming := g.templates[group], group.Upcoming
	if t == nil {
		return nil
	}
	for _, member := range group.members {
		if member.node.NotReady && !member.beingDeleted() && member.node.Created.Add(nodeStartupTime).After(now) {
			upcoming++
		}
	}
	for i := range upcoming {
		name := fmt.Sprintf("%s/upcoming-%d", group.Name, i+1)
		if err := addNode(g.layout, t.named(name), t.daemons); err != nil {
			return err
		}
		g.open = append(g.open, name)
	}
	return nil
}

// seatWaiting gives out the room that there is, and then closes every node, so that
// what follows can place pods on new nodes only.
func (g *growth) seatWaiting() error {
	if err := g.setClosed(false); err != nil {
		return err
	}
	moves, homeless, err := seatAll(g.layout, g.waiting)
	if err != nil {
		return err
	}
	g.plan.Placed, g.waiting = append(g.plan.Placed, moves...), homeless
	return g.setClosed(true)
}

func (g *growth) setClosed(closed bool) error {
	for _, name := range g.open {
		if err := g.layout.SetClosed(name, closed); err != nil {
			return err
		}
	}
	return nil
}

// growOnce is one loop of the autoscaler. It reports whether a group grew.
func (g *growth) growOnce() (bool, error) {
	var options []*estimate
	for _, group := range g.groups {
		option, err := g.estimate(group, takeBack)
		if err != nil {
			return false, err
		}
		if option.Nodes > 0 {
			options = append(options, option)
		}
	}
	if len(options) == 0 {
		return false, nil
	}
	best, expander := g.chooser.choose(options)
	increase := Increase{Option: best.Option, From: best.group.size, ChosenBy: expander}
	for _, option := range options {
		if option != best {
			increase.Others = append(increase.Others, option.Option)
		}
	}
	g.plan.Increases = append(g.plan.Increases, increase)
	return true, g.carryOut(best.group)
}

func (g *growth) carryOut(group *groupState) error {
	done, err := g.estimate(group, keep)
	if err != nil {
		return err
	}
	group.size += done.Nodes
	g.total += done.Nodes
	g.added[group] += done.Nodes
	g.open = append(g.open, done.names...)
	g.plan.Placed = append(g.plan.Placed, done.moves...)
	placed := make(map[*workload.Pod]bool, len(done.moves))
	for _, move := range done.moves {
		placed[move.Pod] = true
	}
	g.waiting = slices.DeleteFunc(g.waiting, func(pod *workload.Pod) bool { return placed[pod] })
	return nil
}

// mayAdd returns how many nodes one increase may give the group.
func (g *growth) mayAdd(group *groupState) int32 {
	return min(
		headroom(group.size, group.most()),
		headroom(g.total, g.config.Up.MaxNodesTotal.Or(math.MaxInt32)),
		g.config.Up.MaxNodesPerIncrease.Or(defaultMaxNodesPerIncrease),
	)
}

func (g *growth) finish() (UpPlan, error) {
	g.plan.Unhelped = g.passedOver
	for _, pod := range g.waiting {
		unhelped := Unhelped{Pod: pod, Reason: NoGroupHelps}
		for _, group := range g.groups {
			refusal, err := g.refusal(group, pod)
			if err != nil {
				return UpPlan{}, err
			}
			unhelped.Refusals = append(unhelped.Refusals, refusal)
		}
		g.plan.Unhelped = append(g.plan.Unhelped, unhelped)
	}
	sortMoves(g.plan.Placed)
	slices.SortFunc(g.plan.Unhelped, func(a, b Unhelped) int { return byName(a.Pod, b.Pod) })
	return g.plan, nil
}

// refusal names a limit only where raising it would help.
func (g *growth) refusal(group *groupState, pod *workload.Pod) (Refusal, error) {
	t := g.templates[group]
	if t == nil {
		return Refusal{Group: group.Name, Reason: NoTemplate}, nil
	}
	verdict, err := g.tryNewNode(t, g.newName(group, 0), pod, takeBack)
	switch {
	case !verdict.Fits():
		return Refusal{Group: group.Name, Reason: DoesNotFit, Verdict: verdict}, err
	case headroom(group.size, group.most()) == 0:
		return Refusal{Group: group.Name, Reason: MaxLimitReached}, err
	}
	return Refusal{Group: group.Name, Reason: MaxNodesTotalReached}, err
}

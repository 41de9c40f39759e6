package nodescale

import (
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Group is a set of like nodes that grows and shrinks as one.
type Group struct {
	Name string
	// Selector picks the group's nodes. Nil picks none, and an empty one all. No
	// node may be in two groups.
	Selector *workload.Selector
	// Min and Max bound the size. Without Max there is no upper bound.
	Min int32
	Max workload.Optional[int32]
	// Upcoming counts the nodes that were asked for and are not in the cluster
	// yet, at most 10,000. They count toward the size and take pending pods.
	Upcoming int32

	// Template is a new node. It gets Selector's MatchLabels too, and its
	// Allocatable stands in for a missing Capacity. If nil, new nodes are like the
	// group's first Ready, uncordoned node by name.
	Template *workload.Node
	// Priority is for the [Priority] expander. The highest wins.
	Priority workload.Optional[int32]
	// Price is one node's price for an hour, for the [Price] expander.
	Price float64
}

const maxUpcoming = 10_000

// GroupsByLabel returns one group for each value that the label has on some node,
// by name. Each is named after its value, and has no minimum and no maximum.
func GroupsByLabel(nodes []workload.Node, label string) []Group {
	values := map[string]bool{}
	for i := range nodes {
		if value := nodes[i].Labels[label]; value != "" {
			values[value] = true
		}
	}
	var groups []Group
	for _, value := range slices.Sorted(maps.Keys(values)) {
		selector := &workload.Selector{MatchLabels: map[string]string{label: value}}
		groups = append(groups, Group{Name: value, Selector: selector})
	}
	return groups
}

func (g *Group) validate() error {
	switch {
	case g.Name == "":
		return invalid.Field("name", "must not be empty")
	case g.Min < 0:
		return invalid.Field("min", "must not be negative")
	case g.most() < g.Min:
		return invalid.Field("max", "must not be below min, which is %d", g.Min)
	case g.Upcoming < 0 || g.Upcoming > maxUpcoming:
		return invalid.Field("upcoming", "must be from 0 to %d", maxUpcoming)
	case g.Price != 0 && aboveZero("price", g.Price) != nil:
		return aboveZero("price", g.Price)
	case g.Template != nil && (g.Template.Allocatable.CPU <= 0 || g.Template.Allocatable.Memory <= 0):
		return invalid.Field("template.allocatable", "must have cpu and memory")
	}
	return invalid.Within("selector", g.Selector.Validate())
}

func (g *Group) most() int32 { return g.Max.Or(math.MaxInt32) }

// headroom is how many nodes may be added to a size that has a limit. A group that
// is already above its limit has none.
func headroom(size, limit int32) int32 { return max(0, limit-size) }

// groupState is a group during one plan.
type groupState struct {
	*Group
	members []*site // by name
	// size counts the members and the upcoming nodes, and follows the plan.
	size int32
}

// assignGroups returns the groups by name, and tells each site its own.
func assignGroups(groups []Group, sites []*site) ([]*groupState, error) {
	states := make([]*groupState, len(groups))
	for i := range groups {
		states[i] = &groupState{Group: &groups[i], size: groups[i].Upcoming}
	}
	slices.SortFunc(states, func(a, b *groupState) int { return cmp.Compare(a.Name, b.Name) })
	for _, s := range sites {
		for _, group := range states {
			if !group.Selector.Matches(s.node.Labels) {
				continue
			}
			if s.group != nil {
				return nil, invalid.Field("groups["+group.Name+"].selector",
					"picks node %s, which is also in group %s", s.node.Name, s.group.Name)
			}
			s.group = group
			group.members = append(group.members, s)
			group.size++
		}
	}
	return states, nil
}

package capacity

import (
	"maps"
	"slices"

	"github.com/setpoint/setpoint/workload"
)

type label struct{ key, value string }

// A domain is the nodes that share a label. Its pods are counted under the
// slot of its first node, so counts by hostname are counts by node.
type domain struct {
	first slot
	nodes sparseSet
}

// A topology is the domains of one label key.
type topology struct {
	key      string
	domainOf []*domain // by slot; nil on a node without the label
	labeled  nodeSet
	shared   bool // some domain has had more than one node
}

// A nodeFilter is the nodes that pass a test which reads only the node.
type nodeFilter struct {
	id     int
	passes func(*workload.Node) bool
	nodes  nodeSet
}

// A territory is the nodes and domains across which a spread constraint counts.
type territory struct {
	id       int
	topology *topology
	needs    []*nodeSet // a node counts if it is in all of these
	nodes    nodeSet
	domains  map[*domain]int // how many of each domain's nodes count
}

// indexNode enters the newest node in every index of nodes.
func (l *Layout) indexNode(at slot) {
	node := l.hosts[at].node
	for key, value := range node.Labels {
		d := l.domains[label{key, value}]
		if d == nil {
			d = &domain{first: at}
			l.domains[label{key, value}] = d
		}
		d.nodes.add(at)
	}
	for _, books := range l.ledgers {
		books.addNode(node)
	}
	for _, t := range l.topologies {
		l.extend(t, at)
	}
	for _, filters := range [...]map[string]*nodeFilter{l.tolerated, l.selected} {
		for _, filter := range filters {
			filter.nodes.put(at, filter.passes(node))
		}
	}
	l.uncordoned.put(at, !node.Cordoned)
}

// unindexNode takes back indexNode. Bits that stay set are masked by l.present.
func (l *Layout) unindexNode(at slot) {
	for key, value := range l.hosts[at].node.Labels {
		d := l.domains[label{key, value}]
		d.nodes.remove(at)
		if d.first == at {
			delete(l.domains, label{key, value})
		}
	}
	for _, books := range l.ledgers {
		books.dropLastNode()
	}
	for _, t := range l.topologies {
		t.domainOf = t.domainOf[:at]
	}
}

func (l *Layout) topology(key string) *topology {
	t := l.topologies[key]
	if t == nil {
		t = &topology{key: key}
		for at := range l.hosts {
			l.extend(t, slot(at))
		}
		l.topologies[key] = t
	}
	return t
}

func (l *Layout) extend(t *topology, at slot) {
	var d *domain
	if value, labeled := l.hosts[at].node.Labels[t.key]; labeled {
		d = l.domains[label{t.key, value}]
		t.shared = t.shared || d.first != at
	}
	t.domainOf = append(t.domainOf, d)
	t.labeled.put(at, d != nil)
}

// toleratedBy returns the nodes whose taints c tolerates.
func (l *Layout) toleratedBy(c *workload.Constraints) *nodeFilter {
	l.keyBuffer = l.newKey().tolerations(c.Tolerations)
	if filter := l.tolerated[string(l.keyBuffer)]; filter != nil {
		return filter
	}
	own := &workload.Constraints{Tolerations: slices.Clone(c.Tolerations)}
	passes := func(node *workload.Node) bool { return own.Tolerates(node.Taints...) }
	return l.addFilter(l.tolerated, passes, l.allSlots())
}

// selectedBy returns the nodes that meet c's node selector and node affinity.
func (l *Layout) selectedBy(c *workload.Constraints) *nodeFilter {
	l.keyBuffer = l.newKey().nodeAffinity(c)
	if filter := l.selected[string(l.keyBuffer)]; filter != nil {
		return filter
	}
	own := &workload.Constraints{NodeSelector: maps.Clone(c.NodeSelector)}
	for _, term := range c.NodeAffinity {
		own.NodeAffinity = append(own.NodeAffinity, workload.NodeSelectorTerm{
			MatchExpressions: cloneExpressions(term.MatchExpressions),
			MatchFields:      cloneExpressions(term.MatchFields),
		})
	}
	return l.addFilter(l.selected, own.Selects, l.mayBeSelected(c))
}

// addFilter tests the candidates, and files the result under the current key.
func (l *Layout) addFilter(filters map[string]*nodeFilter, passes func(*workload.Node) bool, candidates nodeSet) *nodeFilter {
	filter := &nodeFilter{id: len(filters), passes: passes, nodes: candidates}
	for at := candidates.after(noSlot); at != noSlot; at = candidates.after(at) {
		filter.nodes.put(at, passes(l.hosts[at].node))
	}
	filters[string(l.keyBuffer)] = filter
	return filter
}

func (l *Layout) allSlots() nodeSet {
	all := make(nodeSet, len(l.present))
	for index := range len(l.hosts) / 64 {
		all[index] = ^uint64(0)
	}
	for at := len(l.hosts) / 64 * 64; at < len(l.hosts); at++ {
		all.put(slot(at), true)
	}
	return all
}

// mayBeSelected narrows the nodes by the labels that c asks for by value, so
// that a cluster of many small pools is not searched whole for each pool.
func (l *Layout) mayBeSelected(c *workload.Constraints) nodeSet {
	nodes := l.allSlots()
	for key, value := range c.NodeSelector {
		nodes.keepSparse(l.labeledWith(key, value))
	}
	named := make(nodeSet, len(nodes))
	for _, term := range c.NodeAffinity {
		at := slices.IndexFunc(term.MatchExpressions, func(e workload.Expression) bool { return e.Operator == workload.In })
		if at < 0 {
			return nodes
		}
		for _, value := range term.MatchExpressions[at].Values {
			named.addSparse(l.labeledWith(term.MatchExpressions[at].Key, value))
		}
	}
	if len(c.NodeAffinity) > 0 {
		nodes.keep(named)
	}
	return nodes
}

func (l *Layout) labeledWith(key, value string) sparseSet {
	if d := l.domains[label{key, value}]; d != nil {
		return d.nodes
	}
	return sparseSet{}
}

// territoryOf returns where one of c's spread constraints counts: on the nodes that
// have the keys of all of them, and pass its inclusion policies.
func (l *Layout) territoryOf(c *workload.Constraints, spread *workload.SpreadConstraint) *territory {
	selecting, tolerating := c, c
	if spread.IgnoreNodeAffinity {
		selecting = &workload.Constraints{}
	}
	if !spread.HonorTaints {
		tolerating = &workload.Constraints{Tolerations: []workload.Toleration{{AnyValue: true}}}
	}
	selected, tolerated := l.selectedBy(selecting), l.toleratedBy(tolerating)
	l.keyBuffer = l.newKey().text(spread.TopologyKey).number(selected.id).number(tolerated.id)
	for i := range c.Spread {
		l.keyBuffer = l.keyBuffer.text(c.Spread[i].TopologyKey)
	}
	if t := l.territories[string(l.keyBuffer)]; t != nil {
		return t
	}
	t := &territory{
		id:       len(l.territories),
		topology: l.topology(spread.TopologyKey),
		needs:    []*nodeSet{&selected.nodes, &tolerated.nodes, &l.present},
		domains:  map[*domain]int{},
	}
	for i := range c.Spread {
		t.needs = append(t.needs, &l.topology(c.Spread[i].TopologyKey).labeled)
	}
	for at := selected.nodes.after(noSlot); at != noSlot; at = selected.nodes.after(at) {
		t.review(at)
	}
	l.territories[string(l.keyBuffer)] = t
	return t
}

// review brings the territory up to date with a node that came or went.
func (t *territory) review(node slot) {
	counts := !slices.ContainsFunc(t.needs, func(need *nodeSet) bool { return !need.has(node) })
	if counts == t.nodes.has(node) {
		return
	}
	t.nodes.put(node, counts)
	d := t.topology.domainOf[node]
	switch {
	case counts:
		t.domains[d]++
	case t.domains[d] > 1:
		t.domains[d]--
	default:
		delete(t.domains, d)
	}
}

// cloneExpressions copies what an index keeps of a pod that was only asked
// about, which its caller is free to change.
func cloneExpressions(expressions []workload.Expression) []workload.Expression {
	clones := slices.Clone(expressions)
	for i := range clones {
		clones[i].Values = slices.Clone(clones[i].Values)
	}
	return clones
}

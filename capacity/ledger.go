package capacity

import (
	"cmp"
	"math/bits"
	"slices"

	"github.com/setpoint/setpoint/workload"
)

// PodSlots stands for a node's limit on the number of pods, where a result names a resource.
const PodSlots workload.ResourceName = "pods"

const defaultMaxPods = 110

// booked is an amount as the scheduler books it: CPU in millicores, and all
// else rounded up to whole units.
func booked(name workload.ResourceName, amount workload.Quantity) workload.Quantity {
	if name == workload.CPU || amount%workload.Unit == 0 {
		return amount
	}
	return workload.Unit.Times(amount.Value())
}

// A demand is a booked amount of one resource.
type demand struct {
	name   workload.ResourceName
	amount workload.Quantity
}

// appendDemands lists what a pod with these requests takes, its slot first, in
// the order in which the scheduler reports shortages.
func appendDemands(dst []demand, requests workload.Resources) []demand {
	dst = append(dst, demand{PodSlots, workload.Unit})
	for name, amount := range requests.All() {
		dst = append(dst, demand{name, booked(name, amount)})
	}
	return dst
}

func allocatableOf(node *workload.Node, name workload.ResourceName) workload.Quantity {
	if name == PodSlots {
		return workload.Unit.Times(int64(node.MaxPods.Or(defaultMaxPods)))
	}
	return booked(name, node.Allocatable.Get(name))
}

// A ledger is the books of one resource on all nodes.
type ledger struct {
	name   workload.ResourceName
	reason Reason
	free   []workload.Quantity // by slot; negative on an overfull node
	levels []level             // by amount
}

// A level is the set of nodes that have at least an amount free. One is made
// for each amount that a search asks for, and kept up to date from then on.
type level struct {
	amount workload.Quantity
	nodes  nodeSet
}

// Past exactLevels, amounts are cut to their levelBits leading bits, so that a
// cluster where all requests differ does not get a level for each.
const (
	exactLevels = 64
	levelBits   = 5
)

func (l *Layout) ledger(name workload.ResourceName) *ledger {
	for _, books := range l.ledgers {
		if books.name == name {
			return books
		}
	}
	books := &ledger{name: name, reason: shortageReason(name), free: make([]workload.Quantity, len(l.hosts))}
	for at := range l.hosts {
		books.free[at] = allocatableOf(l.hosts[at].node, name)
	}
	l.ledgers = append(l.ledgers, books)
	return books
}

func (b *ledger) findLevel(amount workload.Quantity) (int, bool) {
	return slices.BinarySearchFunc(b.levels, amount, func(l level, amount workload.Quantity) int {
		return cmp.Compare(l.amount, amount)
	})
}

// mayHold returns every node with the amount free, and perhaps some with a little less.
func (b *ledger) mayHold(amount workload.Quantity) nodeSet {
	at, found := b.findLevel(amount)
	if !found && len(b.levels) >= exactLevels {
		cut := max(0, bits.Len64(uint64(amount))-levelBits)
		amount = amount >> cut << cut
		at, found = b.findLevel(amount)
	}
	if !found {
		var nodes nodeSet
		for node, free := range b.free {
			nodes.put(slot(node), free >= amount)
		}
		b.levels = slices.Insert(b.levels, at, level{amount, nodes})
	}
	return b.levels[at].nodes
}

func (b *ledger) set(node slot, free workload.Quantity) {
	low, high := min(free, b.free[node]), max(free, b.free[node])
	b.free[node] = free
	for at, _ := b.findLevel(low); at < len(b.levels) && b.levels[at].amount <= high; at++ {
		b.levels[at].nodes.put(node, free >= b.levels[at].amount)
	}
}

func (b *ledger) addNode(node *workload.Node) {
	b.free = append(b.free, 0)
	b.set(slot(len(b.free)-1), allocatableOf(node, b.name))
}

func (b *ledger) dropLastNode() {
	last := len(b.free) - 1
	b.set(slot(last), 0)
	b.free = b.free[:last]
}

func (l *Layout) requested(books *ledger, node slot) workload.Quantity {
	return allocatableOf(l.hosts[node].node, books.name) - books.free[node]
}

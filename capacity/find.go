package capacity

import "github.com/setpoint/setpoint/workload"

// FindNode returns the first open node that [Layout.Check] passes, or "" if
// there is none. The cluster's nodes come by name, and then the added ones in
// their order. The scheduler would score the nodes and may choose another.
//
// It works on indexes that the replicas of a workload share, and visits few
// nodes and no pods, also when it finds nothing.
func (l *Layout) FindNode(pod *workload.Pod) (string, error) {
	if err := l.checkQuestion(pod); err != nil {
		return "", err
	}
	if at := l.find(pod); at != noSlot {
		return l.hosts[at].node.Name, nil
	}
	return "", nil
}

func (l *Layout) find(pod *workload.Pod) slot {
	r := l.rulesOf(pod)
	candidates := l.candidatesFor(r)
	for at := candidates.after(noSlot); at != noSlot; at = candidates.after(at) {
		if r.shortOn(at) {
			continue
		}
		broken := r.brokenQuota(at)
		if broken == nil {
			return at
		}
		// The rest of the domain would be refused for the same reason.
		candidates.dropSparse(broken.topology.domainOf[at].nodes)
	}
	return noSlot
}

// candidatesFor applies the rules to all nodes at once. What is left passes
// all but perhaps the needs and the counts in quotas.
func (l *Layout) candidatesFor(r *rules) nodeSet {
	l.candidates = append(l.candidates[:0], l.open...)
	nodes := l.candidates
	if name := r.constraints.NodeName; name != "" {
		clear(nodes)
		if at, known := l.slots[name]; known {
			nodes.put(at, l.open.has(at))
		}
	}
	if !r.toleratesCordon() {
		nodes.keep(l.uncordoned)
	}
	nodes.keep(l.toleratedBy(&r.constraints).nodes)
	nodes.keep(l.selectedBy(&r.constraints).nodes)
	for _, taken := range r.takenPorts {
		nodes.dropSparse(taken)
	}
	for _, n := range r.needs {
		nodes.keep(n.books.mayHold(n.amount))
	}
	for i := range r.quotas {
		r.quotas[i].narrow(nodes)
	}
	return nodes
}

// narrow settles the quota for nodes without a domain, and for domains of one node.
func (q *quota) narrow(nodes nodeSet) {
	if q.unlabeled != "" {
		nodes.keep(q.topology.labeled)
	}
	nodes.dropSparse(q.pods.above(q.atMost))
	if q.atLeast > 0 && !q.topology.shared {
		nodes.keepSparse(q.pods.above(0))
	}
}

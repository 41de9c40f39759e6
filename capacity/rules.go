package capacity

import (
	"math"
	"slices"

	"github.com/setpoint/setpoint/workload"
)

// rules is what one pod asks of a node, given where all other pods are now.
type rules struct {
	constraints workload.Constraints
	needs       []need
	takenPorts  []sparseSet
	quotas      []quota // in the order in which the scheduler tests them
}

type need struct {
	books  *ledger
	amount workload.Quantity
}

func (n need) shortOn(node slot) bool { return n.amount > n.books.free[node] }

// A quota bounds the number of certain pods that a node's domain already has.
// Spread, affinity and anti-affinity all come down to that.
type quota struct {
	topology *topology
	pods     *counter
	atLeast  int64 // 0 or 1
	atMost   int64
	broken   Reason
	// unlabeled refuses a node that is in no domain. If empty, such a node passes.
	unlabeled Reason
}

func (q *quota) judge(node slot) Reason {
	d := q.topology.domainOf[node]
	if d == nil {
		return q.unlabeled
	}
	if pods := int64(q.pods.of(d.first)); pods < q.atLeast || pods > q.atMost {
		return q.broken
	}
	return ""
}

// rulesOf returns the pod's rules. They hold until the next call or change.
func (l *Layout) rulesOf(pod *workload.Pod) *rules {
	r := &l.rules
	*r = rules{needs: r.needs[:0], takenPorts: r.takenPorts[:0], quotas: r.quotas[:0]}
	if pod.Constraints != nil {
		r.constraints = *pod.Constraints
	}
	l.demands = appendDemands(l.demands[:0], pod.Requests())
	for _, d := range l.demands {
		r.needs = append(r.needs, need{l.ledger(d.name), d.amount})
	}
	l.addPorts(r)
	l.addSpread(r, pod)
	l.addAffinity(r, pod)
	l.addAntiAffinity(r, pod)
	l.addBans(r, pod)
	return r
}

func (l *Layout) addPorts(r *rules) {
	for _, port := range r.constraints.HostPorts {
		for _, rival := range spellPort(port).rivals() {
			if users := l.ports[rival]; users != nil {
				r.takenPorts = append(r.takenPorts, users.above(0))
			}
		}
	}
}

// addSpread keeps pods + self - emptiest <= maxSkew.
func (l *Layout) addSpread(r *rules, pod *workload.Pod) {
	for i := range r.constraints.Spread {
		spread := &r.constraints.Spread[i]
		within := l.territoryOf(&r.constraints, spread)
		term := []workload.PodAffinityTerm{{Selector: spread.Selector, MatchLabelKeys: spread.MatchLabelKeys}}
		t := l.tallyOf(pod, term, spread.TopologyKey, within)

		var self, emptiest int64
		if l.picksAll(t, pod) {
			self = 1
		}
		if domains := len(within.domains); domains >= max(1, int(spread.MinDomains)) {
			emptiest = int64(t.pods.lowest(domains))
		}
		atMost := int64(spread.MaxSkew) + emptiest - self
		if labels := t.filters[0].labels; labels != nil && len(labels.MatchExpressions) == 0 {
			atMost = math.MaxInt64 // the scheduler counts no pods for an empty selector
		}
		r.quotas = append(r.quotas, quota{
			topology: t.topology, pods: &t.pods, atMost: atMost,
			broken: SpreadUnmet, unlabeled: SpreadLabelMissing,
		})
	}
}

// addAffinity asks for a partner in every term's domain. The first pod of a
// group that is drawn to itself has none to wait for, and needs only the labels.
func (l *Layout) addAffinity(r *rules, pod *workload.Pod) {
	terms, start, first := r.constraints.Affinity, len(r.quotas), true
	for i := range terms {
		t := l.tallyOf(pod, terms, terms[i].TopologyKey, nil)
		first = first && t.pods.above(0).size == 0 && l.picksAll(t, pod)
		r.quotas = append(r.quotas, quota{
			topology: t.topology, pods: &t.pods, atMost: math.MaxInt64,
			broken: PodAffinityUnmet, unlabeled: PodAffinityUnmet,
		})
	}
	for i := start; i < len(r.quotas) && !first; i++ {
		r.quotas[i].atLeast = 1
	}
}

func (l *Layout) addAntiAffinity(r *rules, pod *workload.Pod) {
	terms := r.constraints.AntiAffinity
	for i := range terms {
		t := l.tallyOf(pod, terms[i:i+1], terms[i].TopologyKey, nil)
		r.quotas = append(r.quotas, quota{topology: t.topology, pods: &t.pods, broken: PodAntiAffinityUnmet})
	}
}

func (l *Layout) addBans(r *rules, pod *workload.Pod) {
	if len(l.bans) == 0 {
		return
	}
	for s := range l.shelvesOf(pod) {
		for _, b := range s.bans {
			if l.picks(&b.filter, pod) {
				r.quotas = append(r.quotas, quota{topology: b.topology, pods: &b.owners, broken: ExistingAntiAffinityUnmet})
			}
		}
	}
}

func (r *rules) toleratesCordon() bool {
	return r.constraints.Tolerates(workload.Taint{Key: "node.kubernetes.io/unschedulable", Effect: workload.NoSchedule})
}

func (r *rules) portTaken(node slot) bool {
	return slices.ContainsFunc(r.takenPorts, func(taken sparseSet) bool { return taken.has(node) })
}

func (r *rules) shortOn(node slot) bool {
	return slices.ContainsFunc(r.needs, func(n need) bool { return n.shortOn(node) })
}

// brokenQuota returns the first quota that refuses a node, or nil.
func (r *rules) brokenQuota(node slot) *quota {
	for i := range r.quotas {
		if r.quotas[i].judge(node) != "" {
			return &r.quotas[i]
		}
	}
	return nil
}

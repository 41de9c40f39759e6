package capacity

import (
	"cmp"

	"github.com/setpoint/setpoint/workload"
)

// A tally counts, by domain, the pods that pass all of some filters. It is made
// when a rule first needs it, and follows every move from then on.
type tally struct {
	filters  []podFilter
	topology *topology
	// territory is set for a spread constraint, which counts only on its
	// nodes, and leaves terminating pods out.
	territory *territory
	pods      counter
}

// A ban is an anti-affinity term of running pods. It counts its owners by domain.
type ban struct {
	filter   podFilter
	topology *topology
	owners   counter
}

func (l *Layout) tallyOf(owner *workload.Pod, terms []workload.PodAffinityTerm, topologyKey string, within *territory) *tally {
	l.keyBuffer = l.newKey().text(topologyKey).flag(within != nil)
	if within != nil {
		l.keyBuffer = l.keyBuffer.number(within.id)
	}
	for i := range terms {
		l.keyBuffer = l.keyBuffer.term(owner, &terms[i])
	}
	if t := l.tallies[string(l.keyBuffer)]; t != nil {
		return t
	}
	t := &tally{topology: l.topology(topologyKey), territory: within}
	for i := range terms {
		t.filters = append(t.filters, newPodFilter(owner, &terms[i]))
	}
	for _, s := range l.shelvesFor(&t.filters[0]) {
		s.tallies = append(s.tallies, t)
		for _, r := range s.residents {
			if r.node != noSlot {
				l.count(t, r, arrival)
			}
		}
	}
	l.tallies[string(l.keyBuffer)] = t
	return t
}

func (l *Layout) picksAll(t *tally, pod *workload.Pod) bool {
	for i := range t.filters {
		if !l.picks(&t.filters[i], pod) {
			return false
		}
	}
	return true
}

func (l *Layout) count(t *tally, r *resident, what change) {
	if t.territory != nil && (r.pod.Terminating() || !t.territory.nodes.has(r.node)) {
		return
	}
	if d := t.topology.domainOf[r.node]; d != nil && l.picksAll(t, r.pod) {
		t.pods.record(d.first, what)
	}
}

func (l *Layout) banOf(owner *workload.Pod, term *workload.PodAffinityTerm) *ban {
	l.keyBuffer = l.newKey().text(term.TopologyKey).term(owner, term)
	if b := l.bans[string(l.keyBuffer)]; b != nil {
		return b
	}
	b := &ban{filter: newPodFilter(owner, term), topology: l.topology(term.TopologyKey)}
	for _, s := range l.shelvesFor(&b.filter) {
		s.bans = append(s.bans, b)
	}
	l.bans[string(l.keyBuffer)] = b
	return b
}

// recordInTallies tells the rules that look at a pod that it came or went.
func (l *Layout) recordInTallies(r *resident, what change) {
	if len(l.tallies) == 0 {
		return
	}
	for s := range l.shelvesOf(r.pod) {
		for _, t := range s.tallies {
			l.count(t, r, what)
		}
	}
}

// recordClaims books what a pod denies to others: its anti-affinity and its ports.
func (l *Layout) recordClaims(r *resident, what change) {
	c := r.pod.Constraints
	if c == nil {
		return
	}
	for i := range c.AntiAffinity {
		b := l.banOf(r.pod, &c.AntiAffinity[i])
		if d := b.topology.domainOf[r.node]; d != nil {
			b.owners.record(d.first, what)
		}
	}
	for _, port := range c.HostPorts {
		exact := spellPort(port)
		for _, use := range [...]portUse{exact, exact.onSomeAddress()} {
			if l.ports[use] == nil {
				l.ports[use] = &counter{}
			}
			l.ports[use].record(r.node, what)
		}
	}
}

// A portUse is a host port in one spelling.
type portUse workload.HostPort

const everyAddress = "0.0.0.0"

func spellPort(port workload.HostPort) portUse {
	return portUse{IP: cmp.Or(port.IP, everyAddress), Protocol: cmp.Or(port.Protocol, "TCP"), Port: port.Port}
}

// onSomeAddress is the entry that counts the port's users on all addresses together.
func (p portUse) onSomeAddress() portUse { return portUse{Protocol: p.Protocol, Port: p.Port} }

// rivals returns the uses that p conflicts with.
func (p portUse) rivals() [2]portUse {
	if p.IP == everyAddress {
		return [...]portUse{p, p.onSomeAddress()}
	}
	return [...]portUse{p, {IP: everyAddress, Protocol: p.Protocol, Port: p.Port}}
}

package disruption

import (
	"slices"
	"time"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// DrainConfig says which drain to plan.
type DrainConfig struct {
	// Nodes names the nodes, which are all cordoned first.
	Nodes []string
	// RequireRoom makes a pod whose replacement stays Pending a blocker. Kubernetes
	// itself lets such a drain finish.
	RequireRoom bool
}

// Validate reports a drain that names no node.
func (c DrainConfig) Validate() error {
	if len(c.Nodes) == 0 || slices.Contains(c.Nodes, "") {
		return invalid.Field("nodes", "must hold at least one name, and no empty one")
	}
	return nil
}

// Drain plans what kubectl drain would do, if it may leave DaemonSet pods and delete
// pods that have an emptyDir or no controller. Each wave evicts, by name, every pod
// that [Evict] grants. A replacement goes to the emptiest node that takes it and
// becomes Ready, unless the pod it replaces was failing on a healthy node. A pod that
// no wave can evict blocks the drain for good.
//
// If the cluster lacks all nodes that could take the pods, budgets alone decide.
func Drain(config DrainConfig, cluster *workload.Cluster, now time.Time) (DrainPlan, error) {
	if err := config.Validate(); err != nil {
		return DrainPlan{}, err
	}
	d, err := newDrain(config.Nodes, cluster, now)
	if err != nil {
		return DrainPlan{}, err
	}
	if err := d.run(); err != nil {
		return DrainPlan{}, err
	}
	// Evictions that were granted earlier and never happened stop counting in the end.
	d.forgetGrants()
	if err := d.run(); err != nil {
		return DrainPlan{}, err
	}
	return d.finish(config.RequireRoom)
}

// drain is a plan in the making. Its statuses follow the plan.
type drain struct {
	now       time.Time
	scales    *scales
	landing   *landing
	budgetsOf map[*workload.Pod][]*Status
	// left are the pods still to evict, and pending the replacements without a node.
	left    []*workload.Pod
	pending []replacement
	plan    DrainPlan
}

// replacement is a pod that the plan has made up, with the eviction that led to it.
type replacement struct {
	pod      *workload.Pod
	eviction *Eviction
}

func newDrain(nodes []string, cluster *workload.Cluster, now time.Time) (*drain, error) {
	statuses, scales, err := statusesAndScales(cluster, now)
	if err != nil {
		return nil, err
	}
	landing, err := newLanding(nodes, cluster)
	if err != nil {
		return nil, err
	}
	d := &drain{now: now, scales: scales, landing: landing, budgetsOf: map[*workload.Pod][]*Status{}}
	for i := range cluster.Pods {
		if pod := &cluster.Pods[i]; d.mustLeave(pod) {
			d.left = append(d.left, pod)
		} else if landing.drained[pod.Node] {
			d.plan.Staying = append(d.plan.Staying, pod)
		}
	}
	slices.SortFunc(d.left, byName)
	slices.SortFunc(d.plan.Staying, byName)
	for i := range statuses {
		d.follow(&statuses[i])
	}
	return d, nil
}

func (d *drain) mustLeave(pod *workload.Pod) bool {
	liveDaemon := pod.Owner.Kind == owners.DaemonSet && !pod.Phase.Terminal()
	return d.landing.drained[pod.Node] && !pod.Static && !liveDaemon
}

// follow ties a budget to those of its pods that must leave.
func (d *drain) follow(status *Status) {
	involved := false
	for _, pod := range status.Pods {
		if d.mustLeave(pod) {
			d.budgetsOf[pod], involved = append(d.budgetsOf[pod], status), true
		}
	}
	for _, assumption := range status.Assumed {
		if involved && !slices.Contains(d.plan.Assumed, assumption) {
			d.plan.Assumed = append(d.plan.Assumed, assumption)
		}
	}
}

func (d *drain) run() error {
	for {
		wave := d.grantWave()
		if len(wave) == 0 {
			return nil
		}
		d.plan.Waves = append(d.plan.Waves, wave)
		if err := d.carryOut(wave); err != nil {
			return err
		}
	}
}

func (d *drain) verdict(pod *workload.Pod) Verdict {
	covering := make([]Status, len(d.budgetsOf[pod]))
	for i, status := range d.budgetsOf[pod] {
		covering[i] = *status
	}
	return judge(pod, covering)
}

// grantWave spends disruptions as the API server does, without waiting for the
// controller to count again.
func (d *drain) grantWave() (wave []Eviction) {
	var refused []*workload.Pod
	for _, pod := range d.left {
		verdict := d.verdict(pod)
		if !verdict.Allowed {
			refused = append(refused, pod)
			continue
		}
		if verdict.Reason == SufficientPods {
			d.budgetsOf[pod][0].grant(pod, d.now)
		}
		wave = append(wave, Eviction{Pod: pod, Reason: verdict.Reason})
	}
	d.left = refused
	return wave
}

func (s *Status) grant(pod *workload.Pod, now time.Time) {
	s.DisruptionsAllowed--
	s.await(pod, now)
}

// carryOut lets the wave's pods end, gives every waiting replacement a chance of a
// node, and has the controller count again.
func (d *drain) carryOut(wave []Eviction) error {
	touched := map[*Status]bool{}
	for i := range wave {
		if err := d.replace(&wave[i], touched); err != nil {
			return err
		}
	}
	for landed := true; landed; {
		var still []replacement
		for _, r := range d.pending {
			if err := d.landing.land(r); err != nil {
				return err
			}
			if r.eviction.Fate == Stranded {
				still = append(still, r)
				continue
			}
			for _, status := range d.budgetsOf[r.eviction.Pod] {
				touched[status] = true
			}
		}
		// One that has landed may be what another's affinity or spread waited for.
		landed, d.pending = len(still) < len(d.pending), still
	}
	for status := range touched {
		d.recount(status)
	}
	return nil
}

func (d *drain) replace(eviction *Eviction, touched map[*Status]bool) error {
	old := eviction.Pod
	var successor []*workload.Pod
	if eviction.Fate = fateOf(old); eviction.Fate == Stranded {
		fresh := *old
		// The name must not be one that the budget lists as disrupted.
		fresh.Name += " (replacement)"
		fresh.Node, fresh.Phase, fresh.Ready = "", workload.Pending, false
		fresh.Deleted, fresh.Resized = time.Time{}, nil
		successor = append(successor, &fresh)
		d.pending = append(d.pending, replacement{&fresh, eviction})
	}
	for _, status := range d.budgetsOf[old] {
		at := slices.Index(status.Pods, old)
		status.Pods, touched[status] = slices.Replace(status.Pods, at, at+1, successor...), true
	}
	return d.landing.leave(old)
}

// fateOf returns Stranded for a pod that is replaced: the replacement has no node yet.
func fateOf(pod *workload.Pod) Fate {
	switch {
	case superseded(pod):
		return Ended
	case pod.Owner.Kind == "":
		return Lost
	}
	return Stranded
}

func (d *drain) recount(status *Status) {
	*status = statusOf(status.Budget, status.Pods, d.scales, d.now)
}

func (d *drain) forgetGrants() {
	for _, pod := range d.left {
		for _, status := range d.budgetsOf[pod] {
			if len(status.Budget.Disrupted) > 0 {
				budget := *status.Budget
				budget.Disrupted = nil
				status.Budget = &budget
				d.recount(status)
			}
		}
	}
}

func (d *drain) finish(requireRoom bool) (_ DrainPlan, err error) {
	waitsFor := map[*Status]*Eviction{}
	for _, r := range slices.Backward(d.pending) {
		if r.eviction.Placement, err = d.landing.explain(r.pod); err != nil {
			return DrainPlan{}, err
		}
		for _, status := range d.budgetsOf[r.eviction.Pod] {
			waitsFor[status] = r.eviction
		}
		if requireRoom {
			d.plan.Blockers = append(d.plan.Blockers, Blocker{Pod: r.eviction.Pod, Reason: NoRoom, Placement: r.eviction.Placement})
		}
	}
	for _, pod := range d.left {
		d.plan.Blockers = append(d.plan.Blockers, blockerOf(pod, d.verdict(pod), waitsFor[d.budgetsOf[pod][0]]))
	}
	slices.SortFunc(d.plan.Blockers, func(a, b Blocker) int { return byName(a.Pod, b.Pod) })
	return d.plan, nil
}

// blockerOf looks behind a budget that has no healthy pod to spare.
func blockerOf(pod *workload.Pod, verdict Verdict, stranded *Eviction) Blocker {
	blocker, status := Blocker{Pod: pod, Reason: verdict.Reason, Verdict: verdict}, &verdict.Budgets[0]
	atBest := max(status.ExpectedPods, status.CurrentHealthy)
	switch {
	case verdict.Reason != InsufficientPods:
	case disruptionsAllowed(status.ExpectedPods, atBest, status.DesiredHealthy) == 0:
		blocker.Reason = BudgetNeverAllows
	case stranded != nil:
		blocker.Reason, blocker.Placement = ReplacementPending, stranded.Placement
	}
	return blocker
}

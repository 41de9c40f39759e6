package doctor

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/setpoint/setpoint/disruption"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// coverage is how one budget meets one subject.
type coverage struct {
	// template is true if the budget selects every pod that the subject will make.
	template bool
	pods     int32
}

func (e *exam) checkBudgets() error {
	if !e.wants(BudgetNeverAllows, BudgetBlocksAtHPAMinimum, BudgetOverlap, BudgetSelectsNothing, SingleReplicaUnprotected) {
		return nil
	}
	onTemplates, onPods, err := e.selections()
	if err != nil {
		return err
	}
	budgetsOf := map[*workload.Pod][]string{}
	for i, status := range onPods {
		covered := map[*subject]coverage{}
		for _, pod := range status.Pods {
			if s := e.subjectOf(pod); !pod.Phase.Terminal() && !pod.Terminating() {
				covered[s] = coverage{pods: covered[s].pods + 1}
				budgetsOf[pod] = append(budgetsOf[pod], status.Budget.Name)
			}
		}
		for _, template := range onTemplates[i].Pods {
			s := e.subjectOf(template)
			covered[s] = coverage{template: true, pods: covered[s].pods}
			budgetsOf[template] = append(budgetsOf[template], status.Budget.Name)
		}
		if len(covered) > 0 {
			e.checkAllowance(status.Budget, covered)
		} else if len(status.Pods) == 0 {
			e.reportEmpty(status.Budget)
		}
	}
	e.checkProtection(budgetsOf)
	return nil
}

// selections runs each budget's selector over the subjects' templates and over
// the pods. Both lists have the budgets in the same order.
func (e *exam) selections() (onTemplates, onPods []disruption.Status, err error) {
	planned := &workload.Cluster{Budgets: e.cluster.Budgets, Pods: make([]workload.Pod, 0, len(e.subjects))}
	for _, s := range e.subjects {
		if s.controller != nil {
			planned.Pods = append(planned.Pods, s.controller.Template)
		}
	}
	if onTemplates, err = disruption.Statuses(planned, time.Time{}); err != nil {
		return nil, nil, err
	}
	onPods, err = disruption.Statuses(e.cluster, time.Time{})
	return onTemplates, onPods, err
}

func (e *exam) reportEmpty(budget *workload.Budget) {
	at := object{budget.Ref, kindBudget}
	if !e.manifests[at] && len(e.cluster.Pods) == 0 {
		return // a dump without pods cannot show it
	}
	e.report(BudgetSelectsNothing, at, "its selector matches no pod or pod template in its namespace, so it protects nothing",
		"copy the labels of the workload's pod template into spec.selector, or delete the budget")
}

// checkAllowance asks what the budget allows with every pod healthy.
func (e *exam) checkAllowance(budget *workload.Budget, covered map[*subject]coverage) {
	at := object{budget.Ref, kindBudget}
	if names := unscalable(budget, covered); names != "" {
		e.report(BudgetNeverAllows, at,
			fmt.Sprintf("%s needs the scale of the pods' owners, and %s has none, so it allows no eviction", rule(budget), names),
			"use a whole number in minAvailable")
		return
	}
	fewest, most := podRange(covered)
	enough := int32(sort.Search(math.MaxInt32, func(pods int) bool { return allows(budget, int32(pods)) }))
	switch {
	case fewest == 0 || allows(budget, fewest):
	case enough == math.MaxInt32:
		e.report(BudgetNeverAllows, at, rule(budget)+" allows no eviction of any number of pods, so their nodes cannot be drained",
			"use maxUnavailable: 1")
	case most < enough:
		e.report(BudgetNeverAllows, at,
			fmt.Sprintf("%s allows no eviction of %s, so a drain waits for good", rule(budget), count(most, "healthy pod")),
			fmt.Sprintf("use maxUnavailable: 1, or run at least %d replicas", enough))
	case hasAutoscaler(covered):
		e.report(BudgetBlocksAtHPAMinimum, at,
			fmt.Sprintf("%s allows no eviction at the autoscaler's minimum of %s, so a drain waits for the load to rise", rule(budget), count(fewest, "pod")),
			fmt.Sprintf("use maxUnavailable: 1, or raise minReplicas so that at least %d pods run", enough))
	}
}

func allows(budget *workload.Budget, pods int32) bool {
	allowed, err := disruption.Allowed(budget, pods, pods)
	return err == nil && allowed > 0
}

// podRange adds up the fewest and the most pods that a budget has to work with.
func podRange(covered map[*subject]coverage) (fewest, most int32) {
	var low, high int64
	for s, c := range covered {
		from, to := s.replicaRange()
		switch {
		case !c.template && int(c.pods) < len(s.pods):
			from, to = c.pods, c.pods
		case s.kind == owners.DaemonSet && from == 0:
			from, to = 1, math.MaxInt32 // one for each node, however many there are
		}
		low, high = low+int64(from), high+int64(to)
	}
	return int32(min(low, math.MaxInt32)), int32(min(high, math.MaxInt32))
}

func hasAutoscaler(covered map[*subject]coverage) bool {
	for s := range covered {
		if s.autoscaler != nil {
			return true
		}
	}
	return false
}

// unscalable names what keeps a budget that counts by scale from working: an
// owner without a scale, or pods of which none has an owner.
func unscalable(budget *workload.Budget, covered map[*subject]coverage) string {
	if !budget.MaxUnavailable.IsSet() && !budget.MinAvailable.Or(workload.Count(0)).IsPercent {
		return ""
	}
	var scaleless, bare []string
	for s := range covered {
		if s.kind == owners.DaemonSet || s.isBatch() {
			scaleless = append(scaleless, s.String())
		} else if s.kind == kindPod {
			bare = append(bare, s.String())
		}
	}
	switch {
	case len(scaleless) > 0:
		return slices.Min(scaleless)
	case len(bare) == len(covered):
		return slices.Min(bare)
	}
	return ""
}

func rule(budget *workload.Budget) string {
	if limit, ok := budget.MinAvailable.Get(); ok {
		return "minAvailable: " + limit.String()
	}
	if limit, ok := budget.MaxUnavailable.Get(); ok {
		return "maxUnavailable: " + limit.String()
	}
	return "a budget with neither minAvailable nor maxUnavailable"
}

// checkProtection finds the subjects with too many budgets, and with too few.
func (e *exam) checkProtection(budgetsOf map[*workload.Pod][]string) {
	mostBudgets := map[*subject][]string{}
	for pod, names := range budgetsOf {
		s := e.subjectOf(pod)
		if most := mostBudgets[s]; len(names) > len(most) || len(names) == len(most) && slices.Compare(names, most) < 0 {
			mostBudgets[s] = names
		}
	}
	for _, s := range e.subjects {
		switch names := mostBudgets[s]; {
		case len(names) > 1:
			e.report(BudgetOverlap, s.object,
				fmt.Sprintf("%d budgets (%s) select the same pod, and the API server refuses to evict such a pod", len(names), strings.Join(names, ", ")),
				"narrow the selectors, or keep one budget")
		case len(names) == 0 && isLoneReplica(s):
			e.report(SingleReplicaUnprotected, s.object,
				"it has 1 replica and no budget, so any drain or node scale-down takes it down",
				"run 2 replicas under a budget, or accept the gap with a budget of maxUnavailable: 1")
		}
	}
}

// isLoneReplica leaves out a pod whose safe-to-evict annotation shows that its
// owner has already decided.
func isLoneReplica(s *subject) bool {
	_, most := s.replicaRange()
	return s.isReplicated() && most == 1 && s.controller.Template.Removal.SafeToEvict == ""
}

package disruption

import (
	"maps"
	"slices"

	"github.com/setpoint/setpoint/workload"
)

// selectPods returns the pods of each budget. It files every budget under one
// label that it requires, so that a pod meets only the budgets filed under its
// own labels, and the work grows with the pods and not with pods times budgets.
func selectPods(budgets []*workload.Budget, pods []workload.Pod) [][]*workload.Pod {
	files := fileBudgets(budgets)
	selected := make([][]*workload.Pod, len(budgets))
	for i := range pods {
		pod := &pods[i]
		file := files[pod.Namespace]
		if file == nil {
			continue
		}
		try := func(positions []int) {
			for _, at := range positions {
				if budgets[at].Selector.Matches(pod.Labels) {
					selected[at] = append(selected[at], pod)
				}
			}
		}
		try(file.unfiled)
		for _, key := range file.keys {
			if value, has := pod.Labels[key]; has {
				try(file.byLabel[label{key, value}])
			}
		}
	}
	return selected
}

type label struct{ key, value string }

// budgetFile holds the positions of one namespace's budgets.
type budgetFile struct {
	keys    []string
	byLabel map[label][]int
	// unfiled budgets require no label, and meet every pod.
	unfiled []int
}

func fileBudgets(budgets []*workload.Budget) map[string]*budgetFile {
	required := make([][]workload.Expression, len(budgets))
	popularity := map[label]int{}
	for i, budget := range budgets {
		required[i] = requiredLabels(budget.Selector)
		for _, choice := range required[i] {
			for _, value := range choice.Values {
				popularity[label{choice.Key, value}]++
			}
		}
	}
	files := map[string]*budgetFile{}
	for i, budget := range budgets {
		if files[budget.Namespace] == nil {
			files[budget.Namespace] = &budgetFile{byLabel: map[label][]int{}}
		}
		files[budget.Namespace].add(i, required[i], popularity)
	}
	return files
}

// add files a budget under the label that the fewest others ask for.
func (f *budgetFile) add(position int, required []workload.Expression, popularity map[label]int) {
	if len(required) == 0 {
		f.unfiled = append(f.unfiled, position)
		return
	}
	rarest := slices.MinFunc(required, func(a, b workload.Expression) int {
		return popularity[label{a.Key, a.Values[0]}] - popularity[label{b.Key, b.Values[0]}]
	})
	if !slices.Contains(f.keys, rarest.Key) {
		f.keys = append(f.keys, rarest.Key)
	}
	for _, value := range slices.Compact(slices.Sorted(slices.Values(rarest.Values))) {
		filed := label{rarest.Key, value}
		f.byLabel[filed] = append(f.byLabel[filed], position)
	}
}

// requiredLabels lists the parts of a selector that a pod can meet only by having
// one of a few labels.
func requiredLabels(selector *workload.Selector) []workload.Expression {
	if selector == nil {
		return nil
	}
	var required []workload.Expression
	for _, key := range slices.Sorted(maps.Keys(selector.MatchLabels)) {
		required = append(required, workload.Expression{Key: key, Values: []string{selector.MatchLabels[key]}})
	}
	for _, expression := range selector.MatchExpressions {
		if expression.Operator == workload.In {
			required = append(required, expression)
		}
	}
	return required
}

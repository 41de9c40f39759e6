package doctor

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// Finding is one fault of one object.
type Finding struct {
	Rule Rule
	// Kind and Ref name the object. A node has no namespace.
	Kind string
	workload.Ref
	// Problem says what is wrong, with the numbers, and Fix what to change.
	Problem, Fix string
}

// String returns the whole finding in one line.
func (f Finding) String() string {
	return fmt.Sprintf("%s: %s %s: %s; %s", f.Rule, f.Kind, f.Ref, f.Problem, f.Fix)
}

// Check applies the given rules to the objects; pass [Rules] for all of them.
// The findings come by namespace, name, kind and rule, whatever the order in
// which the objects were added.
func Check(objects *Objects, rules []Rule) ([]Finding, error) {
	if objects == nil {
		return nil, invalid.Field("objects", "must not be nil")
	}
	for i, rule := range rules {
		if rule.Severity() == "" {
			return nil, invalid.Field(fmt.Sprintf("rules[%d]", i), "%q is not a rule", rule)
		}
	}
	e := newExam(objects, rules)
	e.checkAutoscalers()
	e.checkContainers()
	e.checkDeaths()
	if err := cmp.Or(e.checkBudgets(), e.checkRoom(), e.checkNodes(), e.checkPools()); err != nil {
		return nil, err
	}
	slices.SortFunc(e.findings, func(a, b Finding) int {
		return cmp.Or(a.Compare(b.Ref), cmp.Compare(a.Kind, b.Kind), cmp.Compare(a.Rule, b.Rule), cmp.Compare(a.Problem, b.Problem))
	})
	return e.findings, nil
}

// exam is one call of [Check].
type exam struct {
	*Objects
	cluster  *workload.Cluster
	rules    []Rule
	findings []Finding

	controllers owners.Index
	subjects    map[owners.Key]*subject
}

func newExam(objects *Objects, rules []Rule) *exam {
	e := &exam{Objects: objects, cluster: objects.snapshot.Cluster(), rules: rules}
	e.gatherSubjects()
	return e
}

// wants lets a costly check be left out when its rules are off.
func (e *exam) wants(rules ...Rule) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool { return slices.Contains(e.rules, rule) })
}

func (e *exam) report(rule Rule, at object, problem, fix string) {
	if e.wants(rule) && !slices.Contains(e.disabled[at], rule) {
		e.findings = append(e.findings, Finding{Rule: rule, Kind: at.kind, Ref: at.Ref, Problem: problem, Fix: fix})
	}
}

// count returns "1 pod" or "2 pods".
func count(n int32, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

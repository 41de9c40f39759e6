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

// Config chooses the rules. The zero value applies all of them.
type Config struct {
	Disabled []Rule
}

// Validate reports the first name that is not a rule.
func (c Config) Validate() error {
	for i, rule := range c.Disabled {
		if rule.Severity() == "" {
			return invalid.Field(fmt.Sprintf("disabled[%d]", i), "%q is not a rule", rule)
		}
	}
	return nil
}

// Check applies the rules to the objects. The findings come by namespace, name,
// kind and rule, whatever the order in which the objects were added.
func Check(config Config, objects *Objects) ([]Finding, error) {
	if objects == nil {
		return nil, invalid.Field("objects", "must not be nil")
	}
	if err := config.Validate(); err != nil {
		return nil, err
	}
	e := &exam{Objects: objects, cluster: objects.snapshot.Cluster(), config: config}
	e.gatherSubjects()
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
	config   Config
	findings []Finding

	controllers owners.Index
	subjects    map[owners.Key]*subject
}

// wants lets a costly check be left out when its rules are off.
func (e *exam) wants(rules ...Rule) bool {
	return slices.ContainsFunc(rules, func(rule Rule) bool { return !slices.Contains(e.config.Disabled, rule) })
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

package cli

import (
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/disruption"
	"github.com/setpoint/setpoint/workload"
)

type drainAnswer struct {
	Nodes    []string                `json:"nodes"`
	Blocked  bool                    `json:"blocked"`
	Blockers []drainBlockerAnswer    `json:"blockers"`
	Waves    [][]drainEvictionAnswer `json:"waves"`
	Staying  []workload.Ref          `json:"staying"`
	// Stranded counts the replacements that stay Pending, and Lost the pods with none.
	Stranded     int                `json:"stranded"`
	Lost         int                `json:"lost"`
	Assumed      []assumptionAnswer `json:"assumed"`
	KubectlFlags []string           `json:"kubectlFlags"`
	evicted      int
}

type drainBlockerAnswer struct {
	workload.Ref
	Node    string            `json:"node"`
	Reason  disruption.Reason `json:"reason"`
	Budgets []string          `json:"budgets"`
	Message string            `json:"message"`
}

type drainEvictionAnswer struct {
	workload.Ref
	From      string               `json:"from"`
	To        string               `json:"to,omitempty"`
	Fate      disruption.Fate      `json:"fate"`
	Reason    disruption.Reason    `json:"reason"`
	Unchecked []workload.Unchecked `json:"unchecked"`
	Message   string               `json:"message"`
}

func drainCommand(a *app) *cobra.Command {
	var config disruption.DrainConfig
	cmd := &cobra.Command{
		Use:   "drain NODE... -f FILE",
		Short: "Plan the drain of nodes, and say what would block it",
		Long: `Plan the drain of one node or several: the waves of evictions that the budgets
allow, where each pod lands, and which pods can never be evicted. Nothing in a
cluster is touched.

The exit status is 1 if the drain is blocked for good. A drain is not blocked by
what a flag of kubectl settles (DaemonSet pods, pods without a controller,
emptyDir volumes), nor by pods that then stay Pending, unless a budget waits for
them. The plan lists all of these. -n never hides a blocker.`,
		Example: `  kubectl get nodes,pods,pdb,deploy,rs,sts -A -o json | setpoint drain node-a -f -
  setpoint drain node-a node-b -f cluster.json --require-room`,
		Args:              cobra.MinimumNArgs(1),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(_ *cobra.Command, args []string) error {
			for _, arg := range args {
				config.Nodes = append(config.Nodes, strings.TrimPrefix(arg, "node/"))
			}
			return a.runDrain(config)
		},
	}
	a.fileFlag(cmd, "Nodes, Pods, their owners and budgets")
	cmd.Flags().BoolVar(&config.RequireRoom, "require-room", false, "also count a pod that would stay Pending as a blocker")
	return cmd
}

func (a *app) runDrain(config disruption.DrainConfig) error {
	cluster, err := a.readCluster(nil)
	if err != nil {
		return err
	}
	for _, name := range config.Nodes {
		listed := slices.ContainsFunc(cluster.Nodes, func(node workload.Node) bool { return node.Name == name })
		if !listed && !slices.ContainsFunc(cluster.Pods, func(pod workload.Pod) bool { return pod.Node == name }) {
			return fmt.Errorf("the input has no node %q", name)
		}
	}
	plan, err := disruption.Drain(config, cluster, a.now())
	if err != nil {
		return err
	}
	if len(cluster.Budgets) == 0 {
		a.note("no PodDisruptionBudget is in the input; if the cluster has any, add pdb to kubectl get")
	}
	if len(cluster.Pods) == 0 {
		a.warn("the input has no Pod; add them, as in: kubectl get nodes,pods,pdb -A -o json")
	}
	answer := a.newDrainAnswer(config.Nodes, &plan)
	if err := a.print(answer, answer.describe); err != nil || !plan.Blocked() {
		return err
	}
	return errFault
}

func (a *app) newDrainAnswer(nodes []string, plan *disruption.DrainPlan) *drainAnswer {
	answer := &drainAnswer{
		Nodes: slices.Compact(slices.Sorted(slices.Values(nodes))), Blocked: plan.Blocked(),
		Blockers: []drainBlockerAnswer{}, Waves: [][]drainEvictionAnswer{}, Staying: []workload.Ref{},
		Assumed: assumptionAnswers(plan.Assumed), KubectlFlags: list(kubectlDrainFlags(plan)),
	}
	for _, blocker := range plan.Blockers {
		budgets := []string{}
		for _, status := range blocker.Verdict.Budgets {
			budgets = append(budgets, status.Budget.Name)
		}
		answer.Blockers = append(answer.Blockers,
			drainBlockerAnswer{blocker.Pod.Ref, blocker.Pod.Node, blocker.Reason, budgets, blocker.String()})
	}
	for _, wave := range plan.Waves {
		shown := []drainEvictionAnswer{}
		for _, e := range wave {
			answer.count(e.Fate)
			if a.reports(e.Pod.Namespace) {
				shown = append(shown, drainEvictionAnswer{e.Pod.Ref, e.Pod.Node, e.To, e.Fate, e.Reason, list(e.Unchecked), e.String()})
			}
		}
		answer.Waves = append(answer.Waves, shown)
	}
	for _, pod := range plan.Staying {
		if a.reports(pod.Namespace) {
			answer.Staying = append(answer.Staying, pod.Ref)
		}
	}
	return answer
}

func (answer *drainAnswer) count(fate disruption.Fate) {
	answer.evicted++
	switch fate {
	case disruption.Stranded:
		answer.Stranded++
	case disruption.Lost:
		answer.Lost++
	}
}

// kubectlDrainFlags lists the flags without which kubectl refuses to begin.
func kubectlDrainFlags(plan *disruption.DrainPlan) (flags []string) {
	var leaving []*workload.Pod
	for _, eviction := range slices.Concat(plan.Waves...) {
		leaving = append(leaving, eviction.Pod)
	}
	for _, blocker := range plan.Blockers {
		leaving = append(leaving, blocker.Pod)
	}
	leaving = slices.DeleteFunc(leaving, func(pod *workload.Pod) bool { return pod.Phase.Terminal() })
	if slices.ContainsFunc(plan.Staying, func(pod *workload.Pod) bool { return !pod.Static }) {
		flags = append(flags, "--ignore-daemonsets")
	}
	if slices.ContainsFunc(leaving, func(pod *workload.Pod) bool { return pod.Removal.EmptyDir }) {
		flags = append(flags, "--delete-emptydir-data")
	}
	if slices.ContainsFunc(leaving, func(pod *workload.Pod) bool { return pod.Owner.Kind == "" }) {
		flags = append(flags, "--force")
	}
	return flags
}

func (answer *drainAnswer) describe(p *page) {
	p.line("%s", answer.headline())
	describeBlockers(p, answer.Blockers)
	if answer.evicted > 0 {
		p.blank()
		p.table("WAVE", "POD", "FROM", "THEN")
		for i, wave := range answer.Waves {
			for _, e := range wave {
				p.row(i+1, e.Ref, e.From, e.Message)
			}
		}
	}
	var notes []string
	if len(answer.Staying) > 0 {
		notes = append(notes, "Left in place: "+plural(len(answer.Staying), "DaemonSet or mirror pod")+".")
	}
	if len(answer.KubectlFlags) > 0 {
		notes = append(notes, "kubectl drain needs "+strings.Join(answer.KubectlFlags, " ")+".")
	}
	for _, assumption := range answer.Assumed {
		notes = append(notes, assumption.Message+".")
	}
	describeNotes(p, notes)
}

// describeBlockers gives each cause once, above the pods that it holds.
func describeBlockers(p *page, blockers []drainBlockerAnswer) {
	var causes []string
	held := map[string][]drainBlockerAnswer{}
	for _, blocker := range blockers {
		cause := fmt.Sprintf("%s: %s", blocker.Reason, blocker.Message)
		if held[cause] == nil {
			causes = append(causes, cause)
		}
		held[cause] = append(held[cause], blocker)
	}
	for _, cause := range causes {
		p.blank()
		p.line("%s", cause)
		for _, blocker := range held[cause] {
			p.line("  %s on %s", blocker.Ref, blocker.Node)
		}
	}
}

func (answer *drainAnswer) headline() string {
	const namesShown = 5
	text := "The drain of " + strings.Join(answer.Nodes, ", ")
	if len(answer.Nodes) > namesShown {
		text = "The drain of " + plural(len(answer.Nodes), "node")
	}
	switch {
	case answer.Blocked:
		text += " is blocked by " + plural(len(answer.Blockers), "pod")
	case answer.evicted == 0:
		text += " has no pod to evict"
	default:
		text += fmt.Sprintf(" finishes: %s in %s", plural(answer.evicted, "eviction"), plural(len(answer.Waves), "wave"))
	}
	if answer.Stranded > 0 {
		text += "; " + plural(answer.Stranded, "pod") + " would stay Pending"
	}
	if answer.Lost > 0 {
		text += "; " + plural(answer.Lost, "pod") + " would be lost"
	}
	return text + "."
}

package nodescale

import (
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

// UpPlan is what the autoscaler does about the pods that wait for a node.
type UpPlan struct {
	// Increases come in order. The autoscaler makes one in each of its loops.
	Increases []Increase
	// Placed holds each pod that gets a node, by name. A node that does not exist
	// yet is called "GROUP/upcoming-N" or "GROUP/new-N".
	Placed []Move
	// Unhelped holds the pods that stay Pending, by name.
	Unhelped []Unhelped
}

// NewNodes returns how many nodes the plan adds in all.
func (p UpPlan) NewNodes() int32 {
	var nodes int32
	for _, increase := range p.Increases {
		nodes += increase.Nodes
	}
	return nodes
}

// Increase is the growth of one group.
type Increase struct {
	// Option is the one that was chosen.
	Option
	// From is the group's size before, upcoming nodes included.
	From int32
	// ChosenBy is the expander that settled the choice. It is empty if there was
	// one option, or if a tie went to the first name.
	ChosenBy Expander
	// Others are the options that lost, by name.
	Others []Option
}

func (i Increase) String() string {
	text := fmt.Sprintf("grow %s from %d to %d for %s", i.Group, i.From, int64(i.From)+int64(i.Nodes), countPods(int(i.Pods)))
	if i.ChosenBy != "" {
		text += ", chosen by " + string(i.ChosenBy)
	}
	return text
}

// Option is what one group could do for the waiting pods.
type Option struct {
	Group string
	// Nodes is how many nodes it would add, and Pods how many pods they would take.
	Nodes, Pods int32
	// IdleCPU and IdleMemory are the shares of the new nodes' capacity that those
	// pods do not request.
	IdleCPU, IdleMemory float64
	// Overhead is what DaemonSet and mirror pods request on each new node.
	Overhead workload.Resources
}

// Unhelped is a pod that stays Pending.
type Unhelped struct {
	// Pod points into the cluster.
	Pod    *workload.Pod
	Reason Reason
	// Refusals has each group's answer, by name, if Reason is NoGroupHelps.
	Refusals []Refusal
}

func (u Unhelped) String() string {
	switch {
	case u.Reason == Expendable:
		return "its priority makes it expendable"
	case u.Reason == SchedulingGated:
		return "it has a scheduling gate"
	case len(u.Refusals) == 0:
		return "there is no node group"
	}
	answers := make([]string, len(u.Refusals))
	for i, refusal := range u.Refusals {
		answers[i] = refusal.String()
	}
	return strings.Join(answers, "; ")
}

// Refusal is why one group does not grow for a pod.
type Refusal struct {
	Group  string
	Reason Reason
	// Verdict is that of a new node, if Reason is DoesNotFit.
	Verdict capacity.Verdict
}

func (r Refusal) String() string {
	switch r.Reason {
	case NoTemplate:
		return r.Group + ": no template, and no Ready node to copy"
	case MaxLimitReached:
		return r.Group + ": max node group size reached"
	case MaxNodesTotalReached:
		return r.Group + ": max total nodes in cluster reached"
	}
	return r.Group + ": " + r.Verdict.String()
}

func countPods(pods int) string {
	if pods == 1 {
		return "1 pod"
	}
	return fmt.Sprintf("%d pods", pods)
}

package doctor

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

const makeRoom = "lower the requests, loosen the placement rules, or add nodes that take the pod"

// room is the nodes as they are, and as they would be without pods.
type room struct {
	now, empty *capacity.Layout
	nodes      map[string]bool
}

// checkRoom tries each subject alone against the nodes and the pods on them.
func (e *exam) checkRoom() error {
	if !e.wants(PodFitsNowhere, SurgeStallsRollout, SurgeFitsNowhere, HPAMaxDoesNotFit) || !e.hasNodes() {
		return nil
	}
	now, nowErr := capacity.NewLayout(e.cluster)
	empty, emptyErr := capacity.NewLayout(&workload.Cluster{Nodes: e.cluster.Nodes, Namespaces: e.cluster.Namespaces})
	if err := cmp.Or(nowErr, emptyErr); err != nil {
		return err
	}
	r := room{now, empty, map[string]bool{}}
	for i := range e.cluster.Nodes {
		r.nodes[e.cluster.Nodes[i].Name] = true
	}
	byName := func(a, b *subject) int { return cmp.Or(a.Compare(b.Ref), cmp.Compare(a.kind, b.kind)) }
	for _, s := range slices.SortedFunc(maps.Values(e.subjects), byName) {
		if err := e.checkSubjectRoom(s, r); err != nil {
			return invalid.Within(fmt.Sprintf("%s[%s]", s.kind, s.Ref), err)
		}
	}
	return nil
}

// hasNodes does not count a Node manifest that states no resources.
func (e *exam) hasNodes() bool {
	return slices.ContainsFunc(e.cluster.Nodes, func(node workload.Node) bool { return node.Allocatable.CPU > 0 })
}

func (e *exam) checkSubjectRoom(s *subject, r room) error {
	if slices.ContainsFunc(s.pods, func(pod *workload.Pod) bool { return pod.Node != "" && !r.nodes[pod.Node] }) {
		return nil // the input lacks some of the nodes
	}
	waiting := slices.IndexFunc(s.pods, func(pod *workload.Pod) bool { return pod.Node == "" })
	if waiting >= 0 && !s.manifest {
		if fits, err := e.checkPod(s, s.pods[waiting], r.now); err != nil || !fits {
			return err
		}
	}
	switch {
	case s.controller == nil:
		return nil
	case !s.isBatch():
		return e.checkController(s, r.now)
	case s.controller.Template.Constraints == nil || len(s.controller.Template.Constraints.Affinity) == 0:
		// A job can wait for room, so only a pod that no empty node takes is a fault.
		_, err := e.checkPod(s, &s.controller.Template, r.empty)
		return err
	}
	return nil
}

func (e *exam) checkPod(s *subject, pod *workload.Pod, layout *capacity.Layout) (fits bool, err error) {
	if node, err := layout.FindNode(pod); err != nil || node != "" {
		return true, err
	}
	placement, err := layout.Explain(pod)
	if err == nil {
		e.report(PodFitsNowhere, s.object, fmt.Sprintf("no node takes a pod %s: %s", sizeOf(pod), clause(placement)), makeRoom)
	}
	return false, err
}

func (e *exam) checkController(s *subject, layout *capacity.Layout) error {
	c := *s.controller
	if s.autoscaler != nil && (s.manifest || !c.Replicas.IsSet()) {
		c.Replicas = workload.Some(max(s.autoscaler.minReplicas(), int32(len(s.pods))))
	}
	scale, err := layout.CheckScale(&c, c.Scale())
	if err != nil {
		return err
	}
	if !scale.Fits() {
		e.report(PodFitsNowhere, s.object, fmt.Sprintf("for pods %s, %s", sizeOf(&c.Template), clause(scale)), makeRoom)
		return nil
	}
	return cmp.Or(e.checkRollout(s, &c, layout), e.checkMaxReplicas(s, layout))
}

func (e *exam) checkRollout(s *subject, c *workload.Controller, layout *capacity.Layout) error {
	check, err := layout.CheckRollout(c)
	problem := fmt.Sprintf("for pods %s, %s", sizeOf(&c.Template), clause(check))
	switch {
	case err != nil:
		return err
	case check.Reason == capacity.RolloutStalls && check.Peak.Unavailable == 0:
		e.report(SurgeStallsRollout, s.object, problem, "set maxUnavailable: 1, or make room for one more pod")
	case check.Reason == capacity.RolloutStalls:
		e.report(SurgeStallsRollout, s.object, problem, makeRoom)
	case check.Reason == capacity.SurgeSlowed && check.Surge.Fit == 0:
		e.report(SurgeFitsNowhere, s.object, problem, "set maxSurge: 0, or make room for one more pod")
	}
	return nil
}

func (e *exam) checkMaxReplicas(s *subject, layout *capacity.Layout) error {
	if s.autoscaler == nil {
		return nil
	}
	scale, err := layout.CheckScale(s.controller, s.autoscaler.spec.MaxReplicas)
	if err == nil && !scale.Fits() {
		e.report(HPAMaxDoesNotFit, s.autoscaler.object,
			fmt.Sprintf("for pods %s, %s", sizeOf(&s.controller.Template), clause(scale)),
			fmt.Sprintf("lower maxReplicas to %d, or see that nodes are added in time", scale.Reachable()))
	}
	return err
}

func sizeOf(pod *workload.Pod) string {
	if requests := pod.Requests().String(); requests != "" {
		return "of " + requests
	}
	return "without requests"
}

// clause drops the full stop of the scheduler's message.
func clause(sentence fmt.Stringer) string { return strings.TrimSuffix(sentence.String(), ".") }

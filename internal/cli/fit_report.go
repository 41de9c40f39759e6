package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

type fitReport struct {
	Pods      []podFit      `json:"pods"`
	Workloads []workloadFit `json:"workloads"`
	Detail    *fitDetail    `json:"detail,omitempty"`
}

type podFit struct {
	workload.Ref
	// Node is set for a pod that runs. The answer is then about another copy.
	Node      string               `json:"node,omitempty"`
	Fits      bool                 `json:"fits"`
	Message   string               `json:"message"`
	Available int                  `json:"availableNodes"`
	Refusals  []refusalCount       `json:"refusals"`
	Unchecked []workload.Unchecked `json:"unchecked"`
}

type refusalCount struct {
	Reason capacity.Reason `json:"reason"`
	Nodes  int32           `json:"nodes"`
}

func newPodFit(pod *workload.Pod, placement capacity.Placement) podFit {
	fit := podFit{
		Ref: pod.Ref, Node: pod.Node, Fits: placement.Fits(), Message: placement.String(),
		Available: len(placement.Available), Refusals: []refusalCount{}, Unchecked: list(placement.Unchecked),
	}
	for _, refusal := range placement.Refusals {
		fit.Refusals = append(fit.Refusals, refusalCount(refusal))
	}
	return fit
}

type workloadFit struct {
	subject
	Replicas    scaleFit             `json:"replicas"`
	Rollout     rolloutFit           `json:"rollout"`
	MaxReplicas *scaleFit            `json:"maxReplicas"`
	Unchecked   []workload.Unchecked `json:"unchecked"`
}

type scaleFit struct {
	Wanted    int32  `json:"wanted"`
	Running   int32  `json:"running"`
	Reachable int32  `json:"reachable"`
	Fits      bool   `json:"fits"`
	Message   string `json:"message"`
}

func newScaleFit(s capacity.Scale) scaleFit {
	return scaleFit{s.Replicas, s.Running, s.Reachable(), s.Fits(), s.String()}
}

func (s *scaleFit) cell() string {
	if s == nil {
		return "-"
	}
	return fmt.Sprintf("%d of %d", s.Reachable, s.Wanted)
}

type rolloutFit struct {
	Reason       capacity.Reason `json:"reason"`
	Finishes     bool            `json:"finishes"`
	Message      string          `json:"message"`
	Surge        int32           `json:"surge"`
	SurgeFit     int32           `json:"surgeFit"`
	PeakPods     int32           `json:"peakPods"`
	PeakRequests resourcesJSON   `json:"peakRequests"`
	PeakLimits   resourcesJSON   `json:"peakLimits"`

	peakRequests workload.Resources
}

func newRolloutFit(c capacity.RolloutCheck) rolloutFit {
	return rolloutFit{
		Reason: c.Reason, Finishes: c.Finishes(), Message: c.String(), Surge: c.Peak.Surge, SurgeFit: c.Surge.Fit,
		PeakPods: c.Peak.Pods, PeakRequests: newResourcesJSON(c.Peak.Requests), PeakLimits: newResourcesJSON(c.Peak.Limits),
		peakRequests: c.Peak.Requests,
	}
}

// fitDetail is about one more pod of the named target.
type fitDetail struct {
	Nodes []nodeFit `json:"nodes"`
	More  int32     `json:"more"`
	Then  string    `json:"then"`

	requests workload.Resources
}

type nodeFit struct {
	Name    string            `json:"name"`
	Fits    bool              `json:"fits"`
	Reasons []capacity.Reason `json:"reasons"`
	Message string            `json:"message"`
}

func (r *fitReport) describe(p *page) {
	if len(r.Pods) == 0 && r.Detail == nil {
		p.line("No pod is waiting for a node.")
	} else if len(r.Pods) > 0 {
		p.table("POD", "SCHEDULER'S ANSWER")
	}
	for _, pod := range r.Pods {
		if pod.Node != "" {
			p.row(pod.Ref, fmt.Sprintf("is on %s; for another copy, %s", pod.Node, pod.Message))
		} else {
			p.row(pod.Ref, pod.Message)
		}
	}
	if len(r.Workloads) > 0 {
		if r.Detail == nil {
			p.blank()
		}
		r.describeWorkloads(p)
	}
	if r.Detail != nil {
		r.Detail.describe(p)
	}
}

func (r *fitReport) describeWorkloads(p *page) {
	var remarks []string
	p.table("WORKLOAD", "REPLICAS FIT", "HPA MAX FITS", "ROLLOUT", "PEAK PODS", "PEAK REQUESTS")
	for i := range r.Workloads {
		w := &r.Workloads[i]
		peak := "-"
		if w.Rollout.PeakPods > 0 {
			peak = fmt.Sprint(w.Rollout.PeakPods)
		}
		p.row(w.subject, w.Replicas.cell(), w.MaxReplicas.cell(), w.Rollout.Reason, peak, roughResources(w.Rollout.peakRequests))
		for _, remark := range w.remarks() {
			remarks = append(remarks, w.String()+": "+remark)
		}
	}
	if len(remarks) > 0 {
		p.blank()
	}
	for _, remark := range remarks {
		p.line("%s", remark)
	}
}

// remarks gives the reason for each cell that is not good news.
func (w *workloadFit) remarks() []string {
	var remarks []string
	if !w.Replicas.Fits {
		remarks = append(remarks, w.Replicas.Message)
	}
	if w.MaxReplicas != nil && !w.MaxReplicas.Fits {
		remarks = append(remarks, "at the HPA's maximum, "+w.MaxReplicas.Message)
	}
	if w.Rollout.Reason == capacity.SurgeSlowed || w.Rollout.Reason == capacity.RolloutStalls {
		remarks = append(remarks, w.Rollout.Message)
	}
	if len(remarks) == 0 && len(w.Unchecked) > 0 {
		names := make([]string, len(w.Unchecked))
		for i, name := range w.Unchecked {
			names[i] = string(name)
		}
		remarks = append(remarks, "not checked: "+strings.Join(names, ", "))
	}
	return remarks
}

func (d *fitDetail) describe(p *page) {
	p.blank()
	p.table("NODE", "ONE MORE POD OF "+cmp.Or(d.requests.String(), "no requests"))
	for _, node := range d.Nodes {
		p.row(node.Name, node.Message)
	}
	if d.More > 0 {
		p.blank()
		p.line("There is room for %s, then %s", plural(d.More, "more pod"), d.Then)
	}
}

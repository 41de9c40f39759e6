package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

// podOfSeries stands in for a manifest: it has the containers that the samples name.
func podOfSeries(series []usageSeries, unnamed string) *workload.Pod {
	var names []string
	for _, s := range series {
		names = append(names, cmp.Or(s.container, unnamed, "main"))
	}
	slices.Sort(names)
	var pod workload.Pod
	for _, name := range slices.Compact(names) {
		pod.Containers = append(pod.Containers, workload.Container{Name: name})
	}
	return &pod
}

// usageOf picks the series that are about the target, and gives each its container.
func (a *app) usageOf(t target, series []usageSeries, unnamed string) ([]capacity.Usage, error) {
	var names []string
	for _, c := range slices.Concat(t.pod.Containers, t.pod.InitContainers) {
		names = append(names, c.Name)
	}
	if unnamed == "" && len(t.pod.Containers) == 1 {
		unnamed = t.pod.Containers[0].Name
	}
	var usage []capacity.Usage
	var strangers []string
	for _, s := range a.seriesAbout(t, readLegends(t, names, series)) {
		u := capacity.Usage{Container: cmp.Or(s.container, unnamed), CPU: s.values}
		if s.resource == workload.Memory {
			u.CPU, u.Memory = nil, s.values
		}
		switch {
		case u.Container == "":
			return nil, fmt.Errorf("some samples name no container; choose one of %q with --container", names)
		case slices.Contains(names, u.Container):
			usage = append(usage, u)
		case !slices.Contains(strangers, u.Container):
			strangers = append(strangers, u.Container)
		}
	}
	if len(usage) == 0 {
		return nil, fmt.Errorf("the samples are of the containers %q, but %s has %q", strangers, t, names)
	}
	if len(strangers) > 0 {
		a.warn("left out the samples of %q: %s has no such container", strangers, t)
	}
	return usage, nil
}

// readLegends takes a column's heading for a container if the pod has one of
// that name. If some other heading is a pod of the target, the rest are pods too.
func readLegends(t target, containers []string, series []usageSeries) []usageSeries {
	arePods := slices.ContainsFunc(series, func(s usageSeries) bool {
		return s.legend != "" && !slices.Contains(containers, s.legend) && t.couldName(s.legend)
	})
	series = slices.Clone(series)
	for i := range series {
		switch s := &series[i]; {
		case slices.Contains(containers, s.legend):
			s.container = cmp.Or(s.container, s.legend)
		case arePods:
			s.pod = cmp.Or(s.pod, s.legend)
		}
	}
	return series
}

// seriesAbout drops the series of other pods, unless that would be all of them.
func (a *app) seriesAbout(t target, series []usageSeries) []usageSeries {
	if t.subject == (subject{}) {
		return series
	}
	// A manifest that names no namespace is read as in "default", and may run in any.
	placed := t.Namespace != "default" || slices.ContainsFunc(series, func(s usageSeries) bool {
		return s.namespace == t.Namespace && (s.pod == "" || t.couldName(s.pod))
	})
	own := slices.DeleteFunc(slices.Clone(series), func(s usageSeries) bool {
		elsewhere := placed && s.namespace != "" && s.namespace != t.Namespace
		return elsewhere || s.pod != "" && !t.couldName(s.pod)
	})
	if len(own) == 0 {
		a.warn("no sample is from a pod of %s, going by their names; using them all", t)
		return series
	}
	if len(own) < len(series) {
		a.note("left out the samples of other pods than those of %s", t)
	}
	return own
}

// couldName reports whether the target would give one of its pods that name.
func (t target) couldName(pod string) bool {
	suffix, hasPrefix := strings.CutPrefix(pod, t.Name+"-")
	dashes := 0 // web-0, web-x7k2p
	if t.Kind == owners.Deployment || t.Kind == owners.CronJob || t.Kind == owners.Job {
		dashes = 1 // web-59b794949-x7k2p
	}
	return pod == t.Name || t.controller != nil && hasPrefix && strings.Count(suffix, "-") <= dashes
}

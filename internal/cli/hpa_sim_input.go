package cli

import (
	"fmt"
	"maps"
	"slices"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/sim"
	"github.com/setpoint/setpoint/workload"
)

// hpaRun is one autoscaler of hpa sim, and what came of it.
type hpaRun struct {
	label  string
	file   string
	ref    workload.Ref
	target autoscalingv2.CrossVersionObjectReference
	spec   hpa.Spec
	pod    workload.Pod

	result  sim.HPAResult
	samples []sim.HPASample
}

// readHPARuns reads each -f by itself, because the manifests to compare often
// give their objects the same names.
func (a *app) readHPARuns() ([]hpaRun, error) {
	var runs []hpaRun
	workloads := map[string][]workload.Controller{}
	for _, file := range a.files {
		var snapshot kube.Snapshot
		err := a.readFiles([]string{file}, func(object input.Object) error {
			autoscaler, err := asHPAV2(object)
			if value, ok := object.Value.(runtime.Object); ok && autoscaler == nil && err == nil {
				return snapshot.Add(value)
			}
			if autoscaler == nil || !a.reports(object.Namespace) {
				return err
			}
			run := hpaRun{file: file, ref: workload.Ref{Namespace: object.Namespace, Name: object.Name}, target: autoscaler.Spec.ScaleTargetRef}
			run.spec, err = kube.HPASpec(autoscaler)
			runs = append(runs, run)
			return err
		})
		if err != nil {
			return nil, err
		}
		workloads[file] = snapshot.Cluster().Controllers
	}
	if len(runs) == 0 {
		return nil, errNoHPA("")
	}
	for i := range runs {
		runs[i].label = runs[i].labelAmong(runs)
		if err := runs[i].findPod(a.files, workloads); err != nil {
			return nil, err
		}
	}
	return runs, nil
}

// labelAmong says as much as it takes to tell the run from the others.
func (r *hpaRun) labelAmong(runs []hpaRun) string {
	sameName, sameRef := 0, 0
	for i := range runs {
		if runs[i].ref.Name == r.ref.Name {
			sameName++
		}
		if runs[i].ref == r.ref {
			sameRef++
		}
	}
	switch {
	case sameName == 1:
		return r.ref.Name
	case sameRef == 1:
		return r.ref.String()
	}
	return fmt.Sprintf("%s (%s)", r.ref.Name, r.file)
}

// findPod takes the target's template from the run's own file, or else from the
// first that has it. An autoscaler that reads no requests can do without.
func (r *hpaRun) findPod(files []string, workloads map[string][]workload.Controller) error {
	target := workload.Ref{Namespace: r.ref.Namespace, Name: r.target.Name}
	for _, file := range append([]string{r.file}, files...) {
		for _, controller := range workloads[file] {
			if controller.Kind == r.target.Kind && controller.Ref == target {
				r.pod = controller.Template
				return nil
			}
		}
	}
	if slices.ContainsFunc(r.spec.Metrics, func(m hpa.Metric) bool { return m.Type == hpa.Utilization }) {
		return fmt.Errorf("%s: the input lacks its %s %s, whose requests set the utilization", r.label, r.target.Kind, target)
	}
	return nil
}

// readDemand counts time from the first row. An empty cell keeps the value above it.
func readDemand(series *input.Series, metrics []hpa.Metric) ([]sim.HPADemand, error) {
	columns := map[string][]workload.Optional[workload.Quantity]{}
	for _, metric := range metrics {
		var err error
		if columns[metric.Name], err = series.Quantities(metric.Name); err != nil {
			return nil, err
		}
	}
	demand := make([]sim.HPADemand, series.Len())
	totals := map[string]workload.Quantity{}
	for row := range demand {
		for _, metric := range metrics {
			total, given := columns[metric.Name][row].Get()
			switch {
			case total < 0:
				return nil, series.RowError(row, fmt.Errorf("%s must not be negative", metric.Name))
			case given:
				totals[metric.Name] = total
			case row == 0:
				return nil, series.RowError(row, fmt.Errorf("%s needs a value in the first row", metric.Name))
			}
		}
		demand[row] = sim.HPADemand{At: series.Times[row] - series.Times[0], Totals: maps.Clone(totals)}
	}
	return demand, nil
}

package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/workload"
)

func fitCommand(a *app) *cobra.Command {
	var replicas int32
	cmd := &cobra.Command{
		Use:   "fit [[KIND/]NAME] -f FILE",
		Short: "Say why pods are Pending, and whether rollouts and HPA maximums fit",
		Long: `Applies the scheduler's hard rules to each pod without a node. For each workload it
says whether its replicas, its next rollout and its autoscaler's maxReplicas fit. Each
is judged alone, against the pods that run now.

With a name, it also shows each node's answer and how many more such pods fit. What is
not modeled, such as volumes, is listed as not checked.`,
		Example: `  kubectl get nodes,pods,deployments,hpa -A -o json | setpoint fit -f -
  setpoint fit deploy/web --replicas 40 -f cluster.json
  setpoint fit web -f new-web.yaml -f cluster.json`,
		Args: cobra.MaximumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			var wanted workload.Optional[int32]
			if cmd.Flags().Changed("replicas") {
				if len(args) == 0 || replicas < 0 {
					return usageError(cmd, "--replicas needs the name of a workload, and a number from 0 up")
				}
				wanted = workload.Some(replicas)
			}
			report, err := a.reportFit(optionalName(args), wanted)
			if err != nil {
				return err
			}
			return a.print(report, report.describe)
		},
	}
	a.fileFlag(cmd, "Nodes, Pods, workloads, HorizontalPodAutoscalers and Namespaces")
	cmd.Flags().Int32Var(&replicas, "replicas", 0, "ask about this `number` of replicas of the named workload")
	completeWith(cmd, "replicas")
	return cmd
}

// fitter gathers a fitReport.
type fitter struct {
	inventory
	layout *capacity.Layout
	report fitReport
}

func (a *app) reportFit(name string, replicas workload.Optional[int32]) (*fitReport, error) {
	cluster, err := a.readInventory()
	if err != nil {
		return nil, err
	}
	f := fitter{inventory: cluster, report: fitReport{Pods: []podFit{}, Workloads: []workloadFit{}}}
	if f.layout, err = a.layoutOf(cluster.Cluster); err != nil {
		return nil, err
	}
	if name != "" {
		t, err := a.oneTarget(cluster.Cluster, name)
		if err != nil {
			return nil, err
		}
		return &f.report, f.addInDetail(t, replicas)
	}
	targets := a.targets(cluster.Cluster, needsRoom)
	slices.SortFunc(targets, func(a, b target) int { return cmp.Or(a.Compare(b.Ref), cmp.Compare(a.Kind, b.Kind)) })
	for i, t := range targets {
		a.progress.show("placing", float64(i)/float64(len(targets)))
		if err := f.add(t); err != nil {
			return nil, fmt.Errorf("%s: %w", t, err)
		}
	}
	return &f.report, nil
}

// needsRoom leaves out Jobs that exist already, which may well have finished.
// Those of their pods that wait are reported as pods.
func needsRoom(t target) bool {
	if t.controller == nil {
		return t.pod.Node == "" && !t.pod.Phase.Terminal() && !t.pod.Terminating()
	}
	return !t.owned() && (t.Kind != owners.Job || t.controller.UID == "")
}

func (f *fitter) add(t target) error {
	if t.controller == nil {
		placement, err := f.layout.Explain(t.pod)
		f.report.Pods = append(f.report.Pods, newPodFit(t.pod, placement))
		return err
	}
	scale, err := f.layout.CheckScale(t.controller, t.controller.Scale())
	if err != nil {
		return err
	}
	if !t.controller.Replicas.IsSet() && scale.Running > scale.Replicas {
		scale.Replicas = scale.Running // something else sets the number
	}
	rollout, err := f.layout.CheckRollout(t.controller)
	if err != nil {
		return err
	}
	fit := workloadFit{subject: t.subject, Replicas: newScaleFit(scale), Rollout: newRolloutFit(rollout), Unchecked: list(scale.Unchecked)}
	for _, autoscaler := range f.autoscalers[t.subject] {
		most, err := f.layout.CheckScale(t.controller, autoscaler.Spec.MaxReplicas)
		if err != nil {
			return fmt.Errorf("maxReplicas of autoscaler %s: %w", autoscaler.Name, err)
		}
		if fit.MaxReplicas == nil || most.Replicas > fit.MaxReplicas.Wanted {
			largest := newScaleFit(most)
			fit.MaxReplicas = &largest
		}
	}
	f.report.Workloads = append(f.report.Workloads, fit)
	return nil
}

func (f *fitter) addInDetail(t target, replicas workload.Optional[int32]) error {
	if replicas.IsSet() {
		if t.controller == nil || t.Kind == owners.DaemonSet {
			return fmt.Errorf("--replicas does not apply to %s", t)
		}
		t.controller.Replicas = replicas
	}
	if err := f.add(t); err != nil {
		return fmt.Errorf("%s: %w", t, err)
	}
	pod := t.pod
	f.report.Detail = &fitDetail{requests: pod.Requests()}
	if t.Kind == owners.DaemonSet {
		pod = owners.DaemonPod(pod)
	} else {
		copies, err := f.layout.Copies(pod, math.MaxInt32)
		if err != nil {
			return err
		}
		f.report.Detail.More, f.report.Detail.Then = copies.Fit, copies.Next.String()
	}
	for i := range f.Nodes {
		verdict, err := f.layout.Check(pod, f.Nodes[i].Name)
		if err != nil {
			return err
		}
		f.report.Detail.Nodes = append(f.report.Detail.Nodes, nodeFit{verdict.Node, verdict.Fits(), list(verdict.Reasons), verdict.String()})
	}
	slices.SortFunc(f.report.Detail.Nodes, func(a, b nodeFit) int { return cmp.Compare(a.Name, b.Name) })
	return nil
}

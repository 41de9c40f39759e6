package cli

import (
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/qos"
	"github.com/setpoint/setpoint/workload"
)

type qosOptions struct {
	containers bool
	nodeMemory workload.Quantity
	config     qos.Config
}

func qosCommand(a *app) *cobra.Command {
	var options qosOptions
	cmd := &cobra.Command{
		Use:   "qos [NAME...] -f FILE",
		Short: "Give each pod's QoS class, and what costs it Guaranteed",
		Long: `Give each pod's QoS class, and the container and resource that cost it Guaranteed.
A workload whose pods are not in the input is listed in their place.

With --containers, also give each container's oom_score_adj and cgroup values.`,
		Example: `  kubectl get pods -A -o json | setpoint qos -f -
  setpoint qos web -f manifests/ --containers --node-memory 16Gi`,
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE:              func(_ *cobra.Command, names []string) error { return a.printQOS(names, &options) },
	}
	a.fileFlag(cmd, "Pods or workloads")
	cmd.Flags().BoolVar(&options.containers, "containers", false, "also give oom_score_adj and the cgroup values")
	amountFlag(cmd, &options.nodeMemory, "node-memory", "the node's memory `capacity`, for oom_score_adj (default: that of the pod's Node in the input)")
	cmd.Flags().DurationVar(&options.config.CFSPeriod, "cpu-cfs-quota-period", 0, "the kubelet's CFS `period` (default 100ms)")
	completeWith(cmd, "cpu-cfs-quota-period")
	return cmd
}

type qosPod struct {
	workload.Ref
	// Kind is Pod, or that of the workload whose template this is.
	Kind       string         `json:"kind"`
	QOS        qos.Class      `json:"qos"`
	Causes     []qosCause     `json:"causes"`
	Cgroup     *qos.Cgroup    `json:"cgroup,omitempty"`
	Containers []qosContainer `json:"containers,omitempty"`
}

type qosCause struct {
	Reason    qos.Reason            `json:"reason"`
	Container string                `json:"container,omitempty"`
	Resource  workload.ResourceName `json:"resource"`
	Message   string                `json:"message"`
}

func (a *app) printQOS(names []string, options *qosOptions) error {
	if err := options.config.Validate(); err != nil {
		return err
	}
	cluster, err := a.readCluster(nil)
	if err != nil {
		return err
	}
	subjects := podsAndTemplates(cluster)
	if len(subjects) == 0 {
		a.warn("the input has no pod and no workload")
	}
	for _, name := range names {
		if !slices.ContainsFunc(subjects, func(s podSubject) bool { return s.pod.Name == name && a.reports(s.pod.Namespace) }) {
			return fmt.Errorf("no pod or workload named %q is listed for this input", name)
		}
	}
	nodeMemory := options.memoryOfNodes(cluster.Nodes)
	var pods []qosPod
	for _, subject := range subjects {
		if pod := subject.pod; a.reports(pod.Namespace) && (len(names) == 0 || slices.Contains(names, pod.Name)) {
			answer := a.classify(subject)
			if options.containers {
				err = errors.Join(err, answer.addCgroups(pod, options.config, nodeMemory(pod)))
			}
			pods = append(pods, answer)
		}
	}
	if err != nil {
		return err
	}
	return a.print(map[string][]qosPod{"pods": list(pods)}, func(p *page) { describeQOS(p, pods, options.containers) })
}

func (a *app) classify(subject podSubject) qosPod {
	pod := subject.pod
	for _, rejection := range qos.AppendRejections(nil, pod) {
		a.warn("%s %s: %s, so the API server would reject it", subject.kind, pod.Ref, rejection)
	}
	answer := qosPod{Ref: pod.Ref, Kind: subject.kind, QOS: qos.ClassOf(pod), Causes: []qosCause{}}
	for _, cause := range qos.AppendCauses(nil, pod) {
		answer.Causes = append(answer.Causes, qosCause{cause.Reason, cause.Container, cause.Resource, cause.String()})
	}
	return answer
}

func describeQOS(p *page, pods []qosPod, withContainers bool) {
	p.table("NAMESPACE", "NAME", "QOS", "WHY")
	for i := range pods {
		p.row(pods[i].Namespace, pods[i].label(), pods[i].QOS, pods[i].why())
	}
	if withContainers {
		p.blank()
		describeCgroups(p, pods)
	}
}

func (q *qosPod) label() string {
	if q.Kind == podKind {
		return q.Name
	}
	return q.Kind + "/" + q.Name
}

func (q *qosPod) why() string {
	switch {
	case q.QOS == qos.Guaranteed:
		return "cpu and memory requests equal their limits"
	case q.QOS == qos.BestEffort:
		return "no cpu or memory request or limit"
	case len(q.Causes) > 1:
		return fmt.Sprintf("%s (and %d more)", q.Causes[0].Message, len(q.Causes)-1)
	}
	return q.Causes[0].Message
}

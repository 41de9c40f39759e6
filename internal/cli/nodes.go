package cli

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/spf13/cobra"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/workload"
)

func nodesCommand(a *app) *cobra.Command {
	var size map[string]string
	cmd := &cobra.Command{
		Use:   "nodes -f FILE",
		Short: "Show what is requested on each node, and what is stranded",
		Long: `Adds up the requests on each node as the scheduler does. Pods that have ended hold
nothing, and pods of every namespace count, whatever -n says.

MORE is how many more pods of one size the node has the resources for. STRANDED is what
would then be left of the others. The size is that of the average pod, or --pod.`,
		Example: `  kubectl get nodes,pods -A -o json | setpoint nodes -f -
  setpoint nodes -f cluster.json --pod cpu=500m,memory=2Gi`,
		Args: cobra.NoArgs,
		RunE: func(_ *cobra.Command, _ []string) error {
			var requests workload.Optional[workload.Resources]
			if size != nil {
				amounts, err := parseResources("--pod", size)
				if err != nil {
					return err
				}
				requests = workload.Some(amounts)
			}
			report, err := a.reportNodes(requests)
			if err != nil {
				return err
			}
			return a.print(report, report.describe)
		},
	}
	a.fileFlag(cmd, "Nodes and Pods")
	cmd.Flags().StringToStringVar(&size, "pod", nil, "the `requests` of the pods to fill nodes with, such as cpu=500m,memory=2Gi")
	cmd.Flags().Lookup("pod").DefValue = ""
	completeWith(cmd, "pod")
	return cmd
}

type nodesReport struct {
	Nodes []nodeBooks `json:"nodes"`
	// Pod is the size that More and Stranded are about.
	Pod resourcesJSON `json:"pod"`

	size    workload.Resources
	average bool
}

type nodeBooks struct {
	Name      string        `json:"name"`
	Requested resourcesJSON `json:"requested"`
	// ByContainers leaves out pod-level requests, as kubectl describe node 1.34 does.
	ByContainers resourcesJSON         `json:"requestedByContainers"`
	Allocatable  resourcesJSON         `json:"allocatable"`
	Free         resourcesJSON         `json:"free"`
	Pods         int32                 `json:"pods"`
	MaxPods      int32                 `json:"maxPods"`
	Cordoned     bool                  `json:"cordoned"`
	More         int32                 `json:"more"`
	LimitedBy    workload.ResourceName `json:"limitedBy"`
	Stranded     resourcesJSON         `json:"stranded"`

	room         capacity.Room
	packing      capacity.Packing
	byContainers workload.Resources
}

func (a *app) reportNodes(size workload.Optional[workload.Resources]) (*nodesReport, error) {
	cluster, err := a.readCluster(nil)
	if err != nil {
		return nil, err
	}
	if len(cluster.Nodes) == 0 {
		a.warn("%v", errNoNodes)
		return &nodesReport{Nodes: []nodeBooks{}}, nil
	}
	layout, err := a.layoutOf(cluster)
	if err != nil {
		return nil, err
	}
	containersOnly, err := withoutPodLevel(cluster, layout)
	if err != nil {
		return nil, err
	}
	report := &nodesReport{Nodes: make([]nodeBooks, len(cluster.Nodes)), average: !size.IsSet()}
	for i := range cluster.Nodes {
		node := &cluster.Nodes[i]
		room, err := layout.Room(node.Name)
		described, describedErr := containersOnly.Room(node.Name)
		if err := cmp.Or(err, describedErr); err != nil {
			return nil, err
		}
		report.Nodes[i] = nodeBooks{Name: node.Name, Cordoned: node.Cordoned, room: room, byContainers: described.Requested}
	}
	slices.SortFunc(report.Nodes, func(a, b nodeBooks) int { return cmp.Compare(a.Name, b.Name) })
	report.size = size.Or(averagePod(report.Nodes))
	report.Pod = newResourcesJSON(report.size)
	for i := range report.Nodes {
		if err := report.Nodes[i].fill(report.size); err != nil {
			return nil, err
		}
	}
	return report, nil
}

// withoutPodLevel returns the layout as it would be if only containers had requests.
func withoutPodLevel(cluster *workload.Cluster, layout *capacity.Layout) (*capacity.Layout, error) {
	if !slices.ContainsFunc(cluster.Pods, func(pod workload.Pod) bool { return pod.PodLevel != nil }) {
		return layout, nil
	}
	pods := slices.Clone(cluster.Pods)
	for i := range pods {
		if pods[i].PodLevel != nil {
			pods[i].PodLevel, pods[i].Resized = nil, nil
		}
	}
	return capacity.NewLayout(&workload.Cluster{Nodes: cluster.Nodes, Pods: pods})
}

// averagePod is in whole millicores and whole Mi, so that --pod can repeat it.
func averagePod(nodes []nodeBooks) workload.Resources {
	var total workload.Resources
	var pods workload.Quantity
	for i := range nodes {
		total, pods = total.Add(nodes[i].room.Requested), pods+workload.Quantity(nodes[i].room.Pods)
	}
	pods = max(1, pods)
	return workload.Resources{CPU: total.CPU / pods, Memory: total.Memory / pods / workload.MiB * workload.MiB}
}

func (n *nodeBooks) fill(size workload.Resources) (err error) {
	n.packing, err = n.room.Pack(size)
	n.Requested, n.Allocatable = newResourcesJSON(n.room.Requested), newResourcesJSON(n.room.Allocatable)
	n.Free, n.Stranded = newResourcesJSON(n.room.Free()), newResourcesJSON(n.packing.Stranded)
	n.ByContainers = newResourcesJSON(n.byContainers)
	n.Pods, n.MaxPods, n.More, n.LimitedBy = n.room.Pods, n.room.MaxPods, n.packing.Copies, n.packing.LimitedBy
	return err
}

func (r *nodesReport) describe(p *page) {
	if len(r.Nodes) == 0 {
		return
	}
	p.table("NODE", "PODS", "CPU REQUESTED", "MEMORY REQUESTED", "MORE", "LIMITED BY", "STRANDED")
	for i := range r.Nodes {
		n := &r.Nodes[i]
		name := n.Name
		if n.Cordoned {
			name += " (cordoned)"
		}
		p.row(name, fmt.Sprintf("%d/%d", n.Pods, n.MaxPods), n.requestedCell(workload.CPU), n.requestedCell(workload.Memory),
			n.More, n.LimitedBy, roughResources(withoutUnasked(n.packing.Stranded, r.size)))
	}
	p.blank()
	for i := range r.Nodes {
		if n := &r.Nodes[i]; !n.byContainers.Equal(n.room.Requested) {
			p.line("%s has pod-level requests. Without them, as in kubectl describe node 1.34: %s.", n.Name, roughResources(n.byContainers))
		}
	}
	switch {
	case r.size.Equal(workload.Resources{}):
		p.line("MORE and STRANDED are for pods that request nothing. Give a size with --pod.")
	case r.average:
		p.line("MORE and STRANDED are for pods of %s, the average here.", r.size)
	default:
		p.line("MORE and STRANDED are for pods of %s.", r.size)
	}
}

// withoutUnasked keeps every node's unused disk out of the table.
func withoutUnasked(stranded, size workload.Resources) workload.Resources {
	if size.EphemeralStorage == 0 {
		stranded.EphemeralStorage = 0
	}
	return stranded
}

func (n *nodeBooks) requestedCell(name workload.ResourceName) string {
	requested, allocatable := n.room.Requested.Get(name), n.room.Allocatable.Get(name)
	cell := roughAmount(name, requested) + "/" + roughAmount(name, allocatable)
	if allocatable > 0 {
		cell += fmt.Sprintf(" (%.0f%%)", math.Floor(100*float64(requested)/float64(allocatable)))
	}
	return cell
}

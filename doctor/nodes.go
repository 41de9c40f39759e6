package doctor

import (
	"fmt"

	"github.com/setpoint/setpoint/capacity"
	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// checkNodes compares each node's Allocatable with that of a kubelet that
// reserves nothing.
func (e *exam) checkNodes() error {
	for i := range e.cluster.Nodes {
		node := &e.cluster.Nodes[i]
		bare, err := capacity.Allocatable(node.Capacity, capacity.Reservation{})
		if err != nil {
			return invalid.Within("nodes["+node.Name+"]", err)
		}
		has, offers := node.Capacity, node.Allocatable
		if has.Memory > 0 && offers.CPU >= bare.Allocatable.CPU && offers.Memory >= bare.Allocatable.Memory {
			e.report(NodeReservesNothing, object{workload.Ref{Name: node.Name}, kindNode},
				fmt.Sprintf("pods may take %s of its %s CPUs and %s of its %s of memory, so they can starve the kubelet and the system",
					offers.CPU.Format(workload.CPU), has.CPU.Format(workload.CPU), offers.Memory.Format(workload.Memory), has.Memory.Format(workload.Memory)),
				"set kubeReserved and systemReserved in the kubelet's configuration")
		}
	}
	return nil
}

package cli

import (
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/setpoint/setpoint/internal/input"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

// readCluster reads the files of -f into a cluster. If also is not nil, it sees
// each object too.
func (a *app) readCluster(also func(input.Object) error) (*workload.Cluster, error) {
	var snapshot kube.Snapshot
	err := a.read(func(object input.Object) error {
		if value, ok := object.Value.(runtime.Object); ok {
			if err := snapshot.Add(value); err != nil {
				return err
			}
		}
		if also == nil {
			return nil
		}
		return also(object)
	})
	return snapshot.Cluster(), err
}

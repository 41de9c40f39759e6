package cli

import (
	goruntime "runtime"
	"runtime/debug"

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
	// Cluster copies the pods into one slice. Collecting on both sides of that keeps the
	// copy from adding to the garbage of reading, and the original to that of deciding.
	returnGarbage()
	defer returnGarbage()
	return snapshot.Cluster(), err
}

// returnGarbage gives unused memory back to the system, if the heap is large.
func returnGarbage() {
	const largeHeap = 32 << 20
	var stats goruntime.MemStats
	if goruntime.ReadMemStats(&stats); stats.HeapAlloc > largeHeap {
		debug.FreeOSMemory()
	}
}

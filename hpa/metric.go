package hpa

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/setpoint/setpoint/workload"
)

// Source says where a metric's values come from.
type Source string

// The sources of a [Metric].
const (
	Resource          Source = "Resource"          // each pod's CPU or memory
	ContainerResource Source = "ContainerResource" // the same, of one container in each pod
	Pods              Source = "Pods"              // a custom value for each pod
	Object            Source = "Object"            // one value that describes another object
	External          Source = "External"          // one value from outside the cluster
)

// perPod reports whether each pod has a value of its own.
func (s Source) perPod() bool { return s == Pods || s.isResource() }

func (s Source) isResource() bool { return s == Resource || s == ContainerResource }

// TargetType says what a metric's target is compared with.
type TargetType string

// The types of target.
const (
	Utilization  TargetType = "Utilization"  // usage as a share of requests; Resource and ContainerResource
	AverageValue TargetType = "AverageValue" // the value per pod; every source
	Value        TargetType = "Value"        // the value itself; Object and External
)

// Percent is the unit of [Utilization]: write 60 * hpa.Percent.
const Percent = workload.Unit

// Metric is one entry of an autoscaler's metrics.
type Metric struct {
	Source Source
	// Name is the resource, such as "cpu", or the name of a custom or external metric.
	Name string
	// Container is set for ContainerResource, and only then.
	Container string
	Type      TargetType
	// Target must be positive, and a whole [Percent] for Utilization.
	Target workload.Quantity
}

// String returns the metric's name, as "container/name" if it has a container.
func (m Metric) String() string {
	if m.Container != "" {
		return m.Container + "/" + m.Name
	}
	return m.Name
}

// Format spells a value of the metric for people: "77%", "154m" of CPU,
// "176.96Mi" of memory, "12.5".
func (m Metric) Format(value workload.Quantity) string {
	switch {
	case m.Type == Utilization:
		return decimal(value) + "%"
	case m.isCPU():
		return value.Format(workload.CPU)
	case m.Source.isResource() && m.Name == string(workload.Memory):
		return inBinaryUnits(value)
	}
	return decimal(value)
}

func decimal(value workload.Quantity) string {
	text := strconv.FormatInt(int64(value/workload.Unit), 10)
	if -workload.Unit < value && value < 0 {
		text = "-0"
	}
	thousandths := max(value%workload.Unit, -(value % workload.Unit))
	return text + strings.TrimRight(fmt.Sprintf(".%03d", thousandths), ".0")
}

func inBinaryUnits(value workload.Quantity) string {
	amount, suffix := float64(value)/float64(workload.Byte), ""
	for _, next := range [...]string{"Ki", "Mi", "Gi", "Ti"} {
		if amount < 1024 {
			break
		}
		amount, suffix = amount/1024, next
	}
	return strconv.FormatFloat(math.Round(amount*100)/100, 'f', -1, 64) + suffix
}

func (m *Metric) isCPU() bool { return m.Source.isResource() && m.Name == string(workload.CPU) }

package gen

import (
	"fmt"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/resource"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/utils/ptr"
)

// The resources that generated pods use beside CPU, memory and ephemeral storage.
const (
	GPU       corev1.ResourceName = "example.com/gpu"
	HugePages corev1.ResourceName = "hugepages-2Mi"
)

// Pod returns a manifest, before any defaulting, with every shape of resources:
// init containers and sidecars, missing and zero amounts, fractions, overhead,
// huge pages, devices and pod-level resources. The API server would accept its
// amounts.
func (s Source) Pod(name string) *corev1.Pod {
	pod := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Namespace: "default", Name: name}}
	usual := shape(s.IntN(int(shapes)))
	for i := range Pick(s, 0, 0, 0, 1, 2, 3) {
		container := s.container(fmt.Sprint("init", i), usual)
		if s.Chance(50) {
			container.RestartPolicy = ptr.To(corev1.ContainerRestartPolicyAlways)
		}
		pod.Spec.InitContainers = append(pod.Spec.InitContainers, container)
	}
	for i := range Pick(s, 1, 1, 2, 2, 3) {
		pod.Spec.Containers = append(pod.Spec.Containers, s.container(fmt.Sprint("app", i), usual))
	}
	if s.Chance(15) {
		pod.Spec.Overhead = s.someOf(corev1.ResourceCPU, corev1.ResourceMemory, corev1.ResourceEphemeralStorage)
	}
	if s.Chance(25) {
		pod.Spec.Resources = s.podLevel(pod)
	}
	return pod
}

// Amount returns a positive amount of a resource, spelled in one of the ways
// that manifests use.
func (s Source) Amount(name corev1.ResourceName) resource.Quantity {
	var text string
	switch name {
	case corev1.ResourceCPU:
		text = Pick(s, "1m", "100m", "0.5", "1", "2",
			fmt.Sprint(1+s.IntN(20), "m"), fmt.Sprint(1+s.IntN(2000), "m"), fmt.Sprint(1+s.IntN(2000), "m"),
			fmt.Sprint(1+s.IntN(900_000), "u"))
	case GPU:
		text = fmt.Sprint(1 + s.IntN(2))
	case HugePages:
		text = fmt.Sprint(2*(1+s.IntN(64)), "Mi")
	default:
		text = Pick(s, "128Mi", "512Mi", "1Gi", "129e6",
			fmt.Sprint(1+s.IntN(2048), "Mi"), fmt.Sprint(1+s.IntN(2048), "M"), fmt.Sprint(1+s.IntN(1<<30)),
			fmt.Sprintf("%d.%dGi", s.IntN(3), 1+s.IntN(9)), fmt.Sprint(1+s.IntN(5000), "m"))
	}
	return resource.MustParse(text)
}

// shape is how a request and a limit of one resource stand to each other.
type shape int

const (
	neither shape = iota
	equal
	limitOnly
	requestOnly
	limitAbove
	zeroRequest
	bothZero
	shapes
)

// container mostly keeps to the pod's usual shape, or few pods would be
// Guaranteed or BestEffort.
func (s Source) container(name string, usual shape) corev1.Container {
	container := corev1.Container{Name: name, Image: "image"}
	for _, resourceName := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory} {
		chosen := usual
		if s.Chance(12) {
			chosen = shape(s.IntN(int(shapes)))
		}
		s.require(&container.Resources, resourceName, chosen, s.Amount(resourceName))
	}
	if s.Chance(25) {
		name := corev1.ResourceEphemeralStorage
		s.require(&container.Resources, name, shape(s.IntN(int(shapes))), s.Amount(name))
	}
	for _, name := range []corev1.ResourceName{GPU, HugePages} {
		if s.Chance(5) {
			s.require(&container.Resources, name, Pick(s, equal, limitOnly), s.Amount(name))
		}
	}
	return container
}

// podLevel keeps each amount at or above the containers' total, as validation demands.
func (s Source) podLevel(pod *corev1.Pod) *corev1.ResourceRequirements {
	level := &corev1.ResourceRequirements{}
	for _, name := range []corev1.ResourceName{corev1.ResourceCPU, corev1.ResourceMemory, HugePages} {
		chosen := Pick(s, neither, equal, limitOnly, requestOnly, limitAbove)
		if name == HugePages {
			chosen = Pick(s, neither, neither, neither, neither, equal, limitOnly)
		}
		amount := ceiling(pod, name)
		if amount.IsZero() || s.Chance(60) {
			amount.Add(s.Amount(name))
		}
		s.require(level, name, chosen, amount)
	}
	return level
}

// ceiling adds up the larger of each container's request and limit.
func ceiling(pod *corev1.Pod, name corev1.ResourceName) resource.Quantity {
	var total resource.Quantity
	for _, list := range [][]corev1.Container{pod.Spec.InitContainers, pod.Spec.Containers} {
		for _, container := range list {
			amount, limited := container.Resources.Limits[name]
			if !limited {
				amount = container.Resources.Requests[name]
			}
			amount = amount.DeepCopy()
			amount.RoundUp(resource.Milli)
			total.Add(amount)
		}
	}
	return total
}

func (s Source) require(dst *corev1.ResourceRequirements, name corev1.ResourceName, chosen shape, amount resource.Quantity) {
	switch chosen {
	case equal:
		set(&dst.Requests, name, amount)
		set(&dst.Limits, name, amount)
	case limitOnly:
		set(&dst.Limits, name, amount)
	case requestOnly:
		set(&dst.Requests, name, amount)
	case limitAbove:
		set(&dst.Requests, name, amount)
		limit := s.Amount(name)
		limit.Add(amount)
		set(&dst.Limits, name, limit)
	case zeroRequest:
		set(&dst.Requests, name, resource.Quantity{})
		set(&dst.Limits, name, amount)
	case bothZero:
		set(&dst.Requests, name, resource.Quantity{})
		set(&dst.Limits, name, resource.Quantity{})
	}
}

// someOf returns a list with an amount for most of the names.
func (s Source) someOf(names ...corev1.ResourceName) corev1.ResourceList {
	var list corev1.ResourceList
	for _, name := range names {
		if s.Chance(75) {
			set(&list, name, s.Amount(name))
		}
	}
	return list
}

func set(list *corev1.ResourceList, name corev1.ResourceName, amount resource.Quantity) {
	if *list == nil {
		*list = corev1.ResourceList{}
	}
	(*list)[name] = amount.DeepCopy()
}

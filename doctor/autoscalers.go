package doctor

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sort"

	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/setpoint/setpoint/hpa"
	"github.com/setpoint/setpoint/internal/owners"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/workload"
)

type autoscaler struct {
	object
	target owners.Key
	spec   hpa.Spec
}

func (a *autoscaler) minReplicas() int32 { return a.spec.MinReplicas.Or(1) }

func (o *Objects) addAutoscaler(at object, manifest *autoscalingv2.HorizontalPodAutoscaler) error {
	spec, err := kube.HPASpec(manifest)
	put(&o.autoscalers, at.Ref, autoscaler{at, targetKey(at.Namespace, manifest.Spec.ScaleTargetRef), spec}, err == nil)
	return err
}

func targetKey(namespace string, target autoscalingv2.CrossVersionObjectReference) owners.Key {
	group := schema.FromAPIVersionAndKind(target.APIVersion, target.Kind).Group
	return owners.KeyOf(namespace, workload.Owner{Kind: target.Kind, Group: group, Name: target.Name})
}

// checkAutoscalers also tells each subject its autoscaler, for the later checks.
func (e *exam) checkAutoscalers() {
	vpas := e.vpasByTarget()
	for _, ref := range slices.SortedFunc(maps.Keys(e.autoscalers), workload.Ref.Compare) {
		a := e.autoscalers[ref]
		target := e.subject(a.target)
		e.checkSpec(&a)
		e.claimTarget(&a, target)
		for _, metric := range a.spec.Metrics {
			if metric.Source == hpa.Resource || metric.Source == hpa.ContainerResource {
				e.checkRequests(&a, metric, target)
				e.checkHeadroom(&a, metric, target)
				e.checkVPAs(&a, metric, target, vpas[a.target])
			}
		}
	}
	e.applyScaledObjects()
}

func (e *exam) checkSpec(a *autoscaler) {
	if a.minReplicas() == a.spec.MaxReplicas {
		e.report(HPAMinEqualsMax, a.object,
			fmt.Sprintf("minReplicas and maxReplicas are both %d, so it never scales", a.spec.MaxReplicas),
			"raise maxReplicas, or delete the autoscaler and set replicas")
	}
	if behavior := a.spec.Behavior; behavior != nil && behavior.ScaleUp.Window.Or(0) > 0 {
		e.report(HPAScaleUpWindow, a.object,
			fmt.Sprintf("load must stay high for %.0f s before any pod is added", behavior.ScaleUp.Window.Or(0).Seconds()),
			"set behavior.scaleUp.stabilizationWindowSeconds to 0, and limit the rate with scaleUp.policies")
	}
}

func (e *exam) claimTarget(a *autoscaler, target *subject) {
	if target.autoscaler != nil {
		e.report(HPASharedTarget, a.object,
			fmt.Sprintf("%s also scales %s, so both stop with AmbiguousSelector", target.autoscaler.object, target.object),
			"put all the metrics in one autoscaler")
		return
	}
	target.autoscaler = a
	if target.manifest && target.isReplicated() && target.controller.Replicas.IsSet() {
		e.report(HPAReplicasInManifest, target.object,
			fmt.Sprintf("each apply sets it back to %s, although %s scales it from %d to %d",
				count(target.controller.Scale(), "replica"), a.object, a.minReplicas(), a.spec.MaxReplicas),
			"remove spec.replicas from the manifest")
	}
}

func (e *exam) checkRequests(a *autoscaler, metric hpa.Metric, target *subject) {
	if metric.Type != hpa.Utilization {
		return
	}
	for _, pod := range target.specs() {
		var missing *workload.FieldError
		if _, err := metric.Request(pod); !errors.As(err, &missing) {
			continue
		}
		cause, fix := missing.Field+" "+missing.Problem, "set that request in "+target.String()+", or use an AverageValue target"
		if missing.Field == "containers" {
			if target.controller != nil && pod == &target.controller.Template && len(target.specs()) > 1 {
				continue // the live pods show whether the container is injected
			}
			cause, fix = missing.Problem, "name a container of "+target.String()
		}
		e.report(HPAMissingRequest, a.object,
			fmt.Sprintf("its %s target of %s can never be computed: %s", metric, metric.Format(metric.Target), cause), fix)
		return
	}
}

// checkHeadroom compares the value past which the autoscaler adds pods with the
// most that a pod can use.
func (e *exam) checkHeadroom(a *autoscaler, metric hpa.Metric, target *subject) {
	specs := target.specs()
	if len(specs) == 0 {
		return
	}
	pod := specs[len(specs)-1]
	limit := limitOf(pod, metric)
	if limit == 0 {
		return
	}
	ceiling, atLimit := limit, "the limit is "+metric.Format(limit)
	if metric.Type == hpa.Utilization {
		request, err := metric.Request(pod)
		if err != nil || request == 0 || request > limit {
			return // these have rules of their own
		}
		resource := workload.ResourceName(metric.Name)
		ceiling = hpa.Percent.Times(int64(limit.Times(100) / request))
		atLimit = fmt.Sprintf("the limit of %s is %s of the %s request", limit.Format(resource), metric.Format(ceiling), request.Format(resource))
	}
	if _, edge := a.spec.Band(metric); edge >= ceiling {
		e.report(HPATargetPastLimit, a.object,
			fmt.Sprintf("its %s target of %s adds pods only above %s, and %s", metric, metric.Format(metric.Target), metric.Format(edge), atLimit),
			fmt.Sprintf("lower the target to %s at the very most, or raise the limit", metric.Format(highestTarget(a.spec, metric, ceiling))))
	}
}

// limitOf returns what caps the usage that a metric reads, or 0 if nothing does.
func limitOf(pod *workload.Pod, metric hpa.Metric) workload.Quantity {
	resource := workload.ResourceName(metric.Name)
	var total, podLimit workload.Quantity
	if pod.PodLevel != nil {
		podLimit = pod.PodLevel.Limits.Get(resource)
	}
	for _, c := range measuredContainers(pod, metric) {
		if c.Limits.Get(resource) == 0 {
			return podLimit
		}
		total = total.Add(c.Limits.Get(resource))
	}
	if podLimit != 0 {
		return min(total, podLimit)
	}
	return total
}

func measuredContainers(pod *workload.Pod, metric hpa.Metric) []workload.Container {
	sidecars := slices.DeleteFunc(slices.Clone(pod.InitContainers), func(c workload.Container) bool { return !c.Sidecar })
	return slices.DeleteFunc(append(sidecars, pod.Containers...), func(c workload.Container) bool {
		return metric.Container != "" && metric.Container != c.Name
	})
}

// highestTarget returns the highest round target whose tolerance ends below ceiling.
func highestTarget(spec hpa.Spec, metric hpa.Metric, ceiling workload.Quantity) workload.Quantity {
	step := workload.Millicore
	if metric.Type == hpa.Utilization {
		step = hpa.Percent
	} else if metric.Name == string(workload.Memory) {
		step = workload.MiB
	}
	steps := sort.Search(int(metric.Target/step), func(i int) bool {
		metric.Target = step.Times(int64(i) + 1)
		_, edge := spec.Band(metric)
		return edge >= ceiling
	})
	return step.Times(int64(steps))
}

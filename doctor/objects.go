package doctor

import (
	"reflect"
	"strings"

	appsv1 "k8s.io/api/apps/v1"
	autoscalingv1 "k8s.io/api/autoscaling/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/kube"
	"github.com/setpoint/setpoint/pool"
	"github.com/setpoint/setpoint/workload"
)

// DisableAnnotation turns rules off for the object that has it. Its value is
// their names, with commas between them.
const DisableAnnotation = "setpoint/disable"

// The kinds that findings name, besides those of controllers.
const (
	kindPod    = "Pod"
	kindNode   = "Node"
	kindBudget = "PodDisruptionBudget"
	kindHPA    = "HorizontalPodAutoscaler"
	kindVPA    = "VerticalPodAutoscaler"
	kindPool   = "Pool"
)

// Objects gathers what [Check] reads. Like [kube.Snapshot] it keeps no API
// object, so a large dump can stream through it. The zero value is empty and
// ready to use. Do not copy it after its first Add.
type Objects struct {
	snapshot    kube.Snapshot
	autoscalers map[workload.Ref]autoscaler
	vpas        map[workload.Ref]vpa
	pools       map[workload.Ref]pool.Config
	limitRanges map[string]map[string]workload.Requirements // by namespace and name
	deaths      map[workload.Ref]Death
	// scaledObjects have bounds and no metrics.
	scaledObjects map[workload.Ref]autoscaler

	// manifests holds the objects that no API server has stored.
	manifests map[object]bool
	disabled  map[object][]Rule
}

// object names an API object.
type object struct {
	workload.Ref
	kind string
}

// String returns, for example, "Deployment web".
func (o object) String() string { return o.kind + " " + o.Name }

// Add records an object of a kind that [kube.Snapshot] takes, a LimitRange, a
// HorizontalPodAutoscaler of v1 or v2 or, as [unstructured.Unstructured], a
// VerticalPodAutoscaler, a KEDA ScaledObject or an OpenSandbox Pool. It ignores
// every other kind. An object replaces an earlier one of the same kind, namespace
// and name.
func (o *Objects) Add(apiObject runtime.Object) error {
	if err := o.snapshot.Add(apiObject); err != nil {
		return err
	}
	meta, ok := apiObject.(metav1.Object)
	if !ok {
		return nil
	}
	at := object{workload.Ref{Namespace: meta.GetNamespace(), Name: meta.GetName()}, kindOf(apiObject)}
	if err := o.addDisabled(at, meta); err != nil {
		return err
	}
	put(&o.manifests, at, true, at.kind != kindPod && !isLive(meta))
	switch typed := apiObject.(type) {
	case *corev1.Pod:
		death, dead := Autopsy(typed)
		put(&o.deaths, at.Ref, death, dead)
	case *corev1.LimitRange:
		return o.addLimitRange(typed)
	case *autoscalingv1.HorizontalPodAutoscaler:
		upgraded, err := kube.HPAV2(typed)
		if err != nil {
			return err
		}
		return o.addAutoscaler(at, upgraded)
	case *autoscalingv2.HorizontalPodAutoscaler:
		return o.addAutoscaler(at, typed)
	case *unstructured.Unstructured:
		return o.addCustom(at, typed)
	}
	return nil
}

// kindOf does not trust TypeMeta, which clients leave empty in typed objects.
func kindOf(apiObject runtime.Object) string {
	if custom, ok := apiObject.(*unstructured.Unstructured); ok {
		return custom.GetKind()
	}
	return reflect.Indirect(reflect.ValueOf(apiObject)).Type().Name()
}

func (o *Objects) addDisabled(at object, meta metav1.Object) error {
	var rules []Rule
	for _, name := range strings.Fields(strings.ReplaceAll(meta.GetAnnotations()[DisableAnnotation], ",", " ")) {
		if Rule(name).Severity() == "" {
			return invalid.Field("metadata.annotations["+DisableAnnotation+"]", "%q is not a rule", name)
		}
		rules = append(rules, Rule(name))
	}
	put(&o.disabled, at, rules, rules != nil)
	return nil
}

// isLive looks for anything that only a cluster writes.
func isLive(meta metav1.Object) bool {
	var running int32
	switch typed := meta.(type) {
	case *appsv1.Deployment:
		running = typed.Status.Replicas
	case *appsv1.StatefulSet:
		running = typed.Status.Replicas
	}
	created := meta.GetCreationTimestamp()
	return running > 0 || meta.GetUID() != "" || meta.GetResourceVersion() != "" || meta.GetGeneration() != 0 || !created.IsZero()
}

func (o *Objects) addCustom(at object, custom *unstructured.Unstructured) error {
	switch custom.GroupVersionKind().GroupKind() {
	case schema.GroupKind{Group: "autoscaling.k8s.io", Kind: kindVPA}:
		return o.addVPA(at, custom)
	case schema.GroupKind{Group: "keda.sh", Kind: "ScaledObject"}:
		return o.addScaledObject(at, custom)
	case schema.GroupKind{Group: "sandbox.opensandbox.io", Kind: kindPool}:
		config, err := kube.PoolConfig(custom)
		put(&o.pools, at.Ref, config, err == nil)
		return err
	}
	return nil
}

// put sets an entry of a map that may be nil, or removes it unless keep is true.
func put[K comparable, V any](entries *map[K]V, key K, value V, keep bool) {
	if !keep {
		delete(*entries, key)
		return
	}
	if *entries == nil {
		*entries = map[K]V{}
	}
	(*entries)[key] = value
}

package kube

import (
	"maps"
	"reflect"

	corev1 "k8s.io/api/core/v1"
	policyv1 "k8s.io/api/policy/v1"
	policyv1beta1 "k8s.io/api/policy/v1beta1"
	schedulingv1 "k8s.io/api/scheduling/v1"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/setpoint/setpoint/internal/invalid"
	"github.com/setpoint/setpoint/workload"
)

// Snapshot gathers API objects, one at a time and in any order, into a
// [workload.Cluster]. It keeps core types only, and replicas share what they
// have in common, so a large dump can stream through it. The zero value is
// empty and ready to use. Do not copy a Snapshot after its first Add.
type Snapshot struct {
	nodes       keyedList[string, workload.Node]
	pods        keyedList[workload.Ref, workload.Pod]
	controllers keyedList[controllerKey, workload.Controller]
	budgets     keyedList[workload.Ref, workload.Budget]
	namespaces  keyedList[string, workload.Namespace]

	classes priorityClasses
	// These hold the positions of pods and templates that name no priority.
	podsToAdmit, templatesToAdmit map[int]bool

	shared sharedParts
}

type controllerKey struct {
	workload.Ref
	kind string
}

// Add records a Pod, Node, Namespace, PriorityClass or PodDisruptionBudget, or
// one of the kinds that [Controller] converts. It ignores every other kind. An
// object replaces an earlier one of the same kind, namespace and name.
func (s *Snapshot) Add(object runtime.Object) error {
	if isNil(object) {
		return invalid.Field("object", "must not be nil")
	}
	switch object := object.(type) {
	case *corev1.Pod:
		return s.addPod(object)
	case *corev1.Node:
		return s.addNode(object)
	case *corev1.Namespace:
		s.addNamespace(object)
	case *schedulingv1.PriorityClass:
		s.classes.add(object)
	case *policyv1.PodDisruptionBudget:
		return s.addBudget(object)
	case *policyv1beta1.PodDisruptionBudget:
		return s.addBudget(upgradeBudget(object))
	default:
		if parts, ok := controllerPartsOf(object); ok {
			return s.addController(&parts)
		}
	}
	return nil
}

// Cluster returns what has been added, in the order of adding. A pod or template
// without a priority gets that of its PriorityClass, as it would on admission.
// The result shares memory with the Snapshot and is valid until the next Add.
func (s *Snapshot) Cluster() *workload.Cluster {
	for i := range s.podsToAdmit {
		s.classes.admit(s.pods.at(i))
	}
	for i := range s.templatesToAdmit {
		s.classes.admit(&s.controllers.at(i).Template)
	}
	return &workload.Cluster{
		Nodes:       s.nodes.all(),
		Pods:        s.pods.all(),
		Controllers: s.controllers.all(),
		Budgets:     s.budgets.all(),
		Namespaces:  s.namespaces.all(),
	}
}

func (s *Snapshot) addPod(object *corev1.Pod) error {
	pod, err := Pod(object)
	if err != nil {
		return err
	}
	s.shared.share(&pod)
	at := s.pods.put(pod.Ref, pod, object.Name != "")
	mark(&s.podsToAdmit, at, object.Spec.Priority == nil)
	return nil
}

func (s *Snapshot) addNode(object *corev1.Node) error {
	node, err := Node(object)
	if err != nil {
		return err
	}
	s.nodes.put(node.Name, node, true)
	return nil
}

func (s *Snapshot) addNamespace(object *corev1.Namespace) {
	labels := make(map[string]string, len(object.Labels)+1)
	maps.Copy(labels, object.Labels)
	labels[corev1.LabelMetadataName] = object.Name
	s.namespaces.put(object.Name, workload.Namespace{Name: object.Name, Labels: labels}, true)
}

func (s *Snapshot) addBudget(object *policyv1.PodDisruptionBudget) error {
	budget, err := Budget(object)
	if err != nil {
		return err
	}
	s.budgets.put(budget.Ref, budget, object.Name != "")
	return nil
}

func (s *Snapshot) addController(parts *controllerParts) error {
	controller, err := parts.convert()
	if err != nil {
		return err
	}
	s.shared.shareController(&controller)
	at := s.controllers.put(controllerKey{controller.Ref, controller.Kind}, controller, parts.meta.Name != "")
	mark(&s.templatesToAdmit, at, parts.template.Spec.Priority == nil)
	return nil
}

func isNil(object runtime.Object) bool {
	value := reflect.ValueOf(object)
	return !value.IsValid() || value.Kind() == reflect.Pointer && value.IsNil()
}

func mark(set *map[int]bool, position int, member bool) {
	if !member {
		delete(*set, position)
		return
	}
	if *set == nil {
		*set = map[int]bool{}
	}
	(*set)[position] = true
}

// priorityClasses does what the API server's Priority admission plugin does.
type priorityClasses struct {
	values   map[string]int32
	defaults map[string]int32
}

func (p *priorityClasses) add(class *schedulingv1.PriorityClass) {
	if p.values == nil {
		p.values, p.defaults = map[string]int32{}, map[string]int32{}
	}
	p.values[class.Name] = class.Value
	delete(p.defaults, class.Name)
	if class.GlobalDefault {
		p.defaults[class.Name] = class.Value
	}
}

func (p *priorityClasses) admit(pod *workload.Pod) {
	if pod.PriorityClassName != "" {
		if value, known := p.values[pod.PriorityClassName]; known {
			pod.Priority = value
		}
		return
	}
	// Of several default classes, the lowest wins.
	var lowest workload.Optional[int32]
	for _, value := range p.defaults {
		lowest = workload.Some(min(value, lowest.Or(value)))
	}
	pod.Priority = lowest.Or(0)
}

package kube

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/setpoint/setpoint/workload"
)

// Selector converts a label selector. Nil stays nil, and matches nothing.
func Selector(selector *metav1.LabelSelector) (*workload.Selector, error) {
	converted := uncheckedSelector(selector)
	if err := converted.Validate(); err != nil {
		return nil, err
	}
	return converted, nil
}

func uncheckedSelector(selector *metav1.LabelSelector) *workload.Selector {
	if selector == nil {
		return nil
	}
	converted := &workload.Selector{MatchLabels: selector.MatchLabels}
	for _, e := range selector.MatchExpressions {
		converted.MatchExpressions = append(converted.MatchExpressions,
			workload.Expression{Key: e.Key, Operator: workload.Operator(e.Operator), Values: e.Values})
	}
	return converted
}

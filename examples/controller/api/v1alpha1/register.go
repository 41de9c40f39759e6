// Package v1alpha1 holds the WarmPool and PodClaim kinds. Their schemas, with
// validation and defaults, are in config/.
package v1alpha1

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Group is the API group. Change it, here and in config/, to a domain of yours.
const Group = "warmpool.example.com"

// GroupVersion is the group and version of this package's kinds.
var GroupVersion = schema.GroupVersion{Group: Group, Version: "v1alpha1"}

// AddToScheme registers this package's kinds.
func AddToScheme(scheme *runtime.Scheme) {
	scheme.AddKnownTypes(GroupVersion, &WarmPool{}, &WarmPoolList{}, &PodClaim{}, &PodClaimList{})
	metav1.AddToGroupVersion(scheme, GroupVersion)
}

package v1alpha1

import metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

// PodClaim asks a [WarmPool] for one pod. The claim becomes the pod's owner, so
// deleting the claim releases the pod, which is then deleted.
type PodClaim struct {
	metav1.TypeMeta   `json:",inline"`
	metav1.ObjectMeta `json:"metadata,omitzero"`

	Spec   PodClaimSpec   `json:"spec"`
	Status PodClaimStatus `json:"status,omitzero"`
}

// PodClaimSpec says where the pod should come from.
type PodClaimSpec struct {
	// PoolName is a WarmPool in the claim's namespace.
	PoolName string `json:"poolName"`
}

// PodClaimStatus is the answer to a claim.
type PodClaimStatus struct {
	Phase ClaimPhase `json:"phase,omitempty"`
	// PodName is the pod that was handed out. It never changes.
	PodName string `json:"podName,omitempty"`
}

// ClaimPhase is how far a claim has come. It only moves forward.
type ClaimPhase string

// The phases of a claim.
const (
	ClaimWaiting ClaimPhase = "Waiting" // no Ready pod is free
	ClaimBound   ClaimPhase = "Bound"
	ClaimLost    ClaimPhase = "Lost" // the pod has ended or was deleted by someone else
)

// PodClaimList is a list of claims.
type PodClaimList struct {
	metav1.TypeMeta `json:",inline"`
	metav1.ListMeta `json:"metadata,omitzero"`

	Items []PodClaim `json:"items"`
}

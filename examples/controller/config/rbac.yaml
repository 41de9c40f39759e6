apiVersion: v1
kind: ServiceAccount
metadata:
  name: warmpool-controller
  namespace: warmpool-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: warmpool-controller
rules:
  - apiGroups: [warmpool.example.com]
    resources: [warmpools, podclaims]
    verbs: [get, list, watch]
  # Making a pool or a claim the owner of a pod needs the right to its finalizers.
  - apiGroups: [warmpool.example.com]
    resources: [warmpools/status, warmpools/finalizers, podclaims/status, podclaims/finalizers]
    verbs: [update]
  - apiGroups: [""]
    resources: [podtemplates]
    verbs: [list, watch]
  - apiGroups: [""]
    resources: [pods]
    verbs: [get, list, watch, create, patch, delete]
  - apiGroups: [events.k8s.io]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  name: warmpool-controller
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: warmpool-controller}
subjects:
  - {kind: ServiceAccount, name: warmpool-controller, namespace: warmpool-system}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: warmpool-leader-election
  namespace: warmpool-system
rules:
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [create]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    resourceNames: [warmpool-controller]
    verbs: [get, update]
  - apiGroups: [""]
    resources: [events]
    verbs: [create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: warmpool-leader-election
  namespace: warmpool-system
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: warmpool-leader-election}
subjects:
  - {kind: ServiceAccount, name: warmpool-controller, namespace: warmpool-system}
---
# Bind this role, in their namespace, to the programs that claim pods.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: warmpool-claimant
rules:
  - apiGroups: [warmpool.example.com]
    resources: [podclaims]
    verbs: [get, list, watch, create, delete]

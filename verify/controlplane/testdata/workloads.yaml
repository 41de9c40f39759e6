# Everything here starts on node "old", which is then drained.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: old, labels: {kubernetes.io/hostname: old, zone: a}}
  status:
    capacity: {cpu: "4", memory: 8Gi, ephemeral-storage: 10Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]

# A pod without an owner, under a budget that counts by the owners' scale.
- apiVersion: v1
  kind: Pod
  metadata: {name: bare, labels: {app: bare}}
  spec:
    containers: &small [{name: main, image: app, resources: {requests: {cpu: 50m, memory: 64Mi}}}]
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: bare}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: bare}}}

# No budget, and a budget of no pods.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: free}
  spec:
    replicas: 1
    selector: {matchLabels: {app: free}}
    template:
      metadata: {labels: {app: free}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: nothing}
  spec: {minAvailable: 1, selector: {matchLabels: {app: absent}}}

# Percentages round up: two of three go at once, and none of one.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: web}
  spec:
    replicas: 3
    selector: {matchLabels: {app: web}}
    template:
      metadata: {labels: {app: web}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: web}
  spec: {maxUnavailable: 50%, selector: {matchLabels: {app: web}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: ledger}
  spec:
    replicas: 1
    selector: {matchLabels: {app: ledger}}
    template:
      metadata: {labels: {app: ledger}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: ledger}
  spec: {minAvailable: 80%, selector: {matchLabels: {app: ledger}}}

# One at a time.
- apiVersion: apps/v1
  kind: StatefulSet
  metadata: {name: db}
  spec:
    replicas: 3
    selector: {matchLabels: {app: db}}
    template:
      metadata: {labels: {app: db}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: db}
  spec: {minAvailable: 2, selector: {matchLabels: {app: db}}}

# A pod under two budgets.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: twice}
  spec:
    replicas: 1
    selector: {matchLabels: {app: twice}}
    template:
      metadata: {labels: {app: twice}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: twice-1}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: twice}}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: twice-2}
  spec: {minAvailable: 0, selector: {matchLabels: {app: twice}}}

# Pods that never become Ready: beside enough healthy ones, alone, and under AlwaysAllow.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cache}
  spec:
    replicas: 2
    selector: {matchLabels: {app: cache}}
    template:
      metadata: {labels: {app: cache, tier: cache}}
      spec: {containers: *small}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: cache-canary}
  spec:
    replicas: 1
    selector: {matchLabels: {app: cache-canary}}
    template:
      metadata: {labels: {app: cache-canary, tier: cache}, annotations: {kubelet.test/startup: 24h}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: cache}
  spec: {minAvailable: 2, selector: {matchLabels: {tier: cache}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: stuck}
  spec:
    replicas: 1
    selector: {matchLabels: {app: stuck}}
    template:
      metadata: {labels: {app: stuck}, annotations: {kubelet.test/startup: 24h}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: stuck}
  spec: {minAvailable: 1, selector: {matchLabels: {app: stuck}}}
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: crashing}
  spec:
    replicas: 1
    selector: {matchLabels: {app: crashing}}
    template:
      metadata: {labels: {app: crashing}, annotations: {kubelet.test/startup: 24h}}
      spec: {containers: *small}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: crashing}
  spec: {minAvailable: 1, unhealthyPodEvictionPolicy: AlwaysAllow, selector: {matchLabels: {app: crashing}}}

# The first replacement fits nowhere, so the second pod may never go.
- apiVersion: apps/v1
  kind: Deployment
  metadata: {name: pinned}
  spec:
    replicas: 2
    selector: {matchLabels: {app: pinned}}
    template:
      metadata: {labels: {app: pinned}}
      spec: {containers: *small, nodeSelector: {kubernetes.io/hostname: old}}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: pinned}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: pinned}}}

# A DaemonSet has no scale, so this budget cannot be computed.
- apiVersion: apps/v1
  kind: DaemonSet
  metadata: {name: agent}
  spec:
    selector: {matchLabels: {app: agent}}
    template:
      metadata: {labels: {app: agent}}
      spec: {containers: *small, tolerations: [{operator: Exists}]}
- apiVersion: policy/v1
  kind: PodDisruptionBudget
  metadata: {name: agent}
  spec: {maxUnavailable: 1, selector: {matchLabels: {app: agent}}}

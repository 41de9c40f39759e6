# Pods that are created one after the other. The outcome is "scheduled", or the
# part of the scheduler's message that the pod is meant to bring about.
metadata:
  name: cpu
  annotations: {outcome: "Insufficient cpu"}
spec:
  containers: [{name: main, image: app, resources: {requests: {cpu: "5"}}}]
---
metadata:
  name: limit-as-request
  annotations: {outcome: "Insufficient memory"}
spec:
  containers: [{name: main, image: app, resources: {limits: {memory: 9Gi}}}]
---
metadata:
  name: disk
  annotations: {outcome: "Insufficient ephemeral-storage"}
spec:
  containers: [{name: main, image: app, resources: {requests: {ephemeral-storage: 11Gi}}}]
---
metadata:
  name: full-node
  annotations: {outcome: "Too many pods"}
spec:
  nodeSelector: {kubernetes.io/hostname: tiny}
  containers: [{name: main, image: app}]
---
metadata:
  name: cordoned
  annotations: {outcome: "were unschedulable"}
spec:
  nodeSelector: {kubernetes.io/hostname: old}
  containers: [{name: main, image: app}]
---
metadata:
  name: selector
  annotations: {outcome: "node affinity/selector"}
spec:
  nodeSelector: {disk: tape}
  containers: [{name: main, image: app}]
---
metadata:
  name: node-affinity
  annotations: {outcome: "scheduled"}
spec:
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: NotIn, values: [a]}]}]
  containers: [{name: main, image: app}]
---
metadata:
  name: sidecar-before-init
  annotations: {outcome: "Insufficient cpu"}
spec:
  initContainers:
    - {name: proxy, image: app, restartPolicy: Always, resources: {requests: {cpu: "2"}}}
    - {name: setup, image: app, resources: {requests: {cpu: 2500m}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: sidecar-after-init
  annotations: {outcome: "scheduled"}
spec:
  initContainers:
    - {name: setup, image: app, resources: {requests: {cpu: 2500m}}}
    - {name: proxy, image: app, restartPolicy: Always, resources: {requests: {cpu: "2"}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: pod-level
  annotations: {outcome: "Insufficient memory"}
spec:
  resources: {requests: {memory: 9Gi}}
  containers: [{name: main, image: app}]
---
metadata:
  name: gpu-untolerated
  annotations: {outcome: "untolerated taint"}
spec:
  containers: [{name: main, image: app, resources: {limits: {example.com/gpu: "1"}}}]
---
metadata:
  name: gpu-first
  annotations: {outcome: "scheduled"}
spec:
  tolerations: [{key: gpu, operator: Exists}]
  containers: [{name: main, image: app, resources: {limits: {example.com/gpu: "1"}}}]
---
metadata:
  name: gpu-second
  annotations: {outcome: "Insufficient example.com/gpu"}
spec:
  tolerations: [{key: gpu, operator: Exists}]
  containers: [{name: main, image: app, resources: {limits: {example.com/gpu: "1"}}}]
---
metadata:
  name: rest-of-gpu-node
  annotations: {outcome: "scheduled"}
spec:
  tolerations: [{key: gpu, operator: Exists}]
  nodeSelector: {zone: c}
  resources: {requests: {cpu: 3950m}} # at pod level only; the DaemonSet has the other 50m
  containers: [{name: main, image: app}]
---
metadata:
  name: one-millicore-more
  annotations: {outcome: "Insufficient cpu"}
spec:
  tolerations: [{key: gpu, operator: Exists}]
  nodeSelector: {zone: c}
  containers: [{name: main, image: app, resources: {requests: {cpu: 1m}}}]
---
metadata:
  name: port-first
  annotations: {outcome: "scheduled"}
spec:
  nodeSelector: {disk: ssd}
  containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]
---
metadata:
  name: port-second
  annotations: {outcome: "free ports"}
spec:
  nodeSelector: {disk: ssd}
  containers: [{name: main, image: app, ports: [{containerPort: 80, hostPort: 80}]}]
---
metadata:
  name: friendless
  annotations: {outcome: "pod affinity rules"}
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: absent}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: loner
  labels: {app: loner}
  annotations: {outcome: "scheduled"}
spec:
  nodeSelector: {disk: ssd}
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: noisy}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: friend
  annotations: {outcome: "scheduled"}
spec:
  affinity:
    podAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: zone, labelSelector: {matchLabels: {app: loner}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: noisy
  labels: {app: noisy}
  annotations: {outcome: "existing pods anti-affinity"}
spec:
  nodeSelector: {disk: ssd}
  containers: [{name: main, image: app}]
---
metadata:
  name: shy
  annotations: {outcome: "match pod anti-affinity"}
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        - {topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: agent}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: spread-first
  labels: {app: spread}
  annotations: {outcome: "scheduled"}
spec:
  topologySpreadConstraints:
    - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: spread-second
  labels: {app: spread}
  annotations: {outcome: "scheduled"}
spec:
  topologySpreadConstraints:
    - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: spread-third
  labels: {app: spread}
  annotations: {outcome: "topology spread constraints"}
spec:
  topologySpreadConstraints:
    - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
  containers: [{name: main, image: app}]
---
metadata:
  name: spread-honouring-taints
  labels: {app: spread}
  annotations: {outcome: "scheduled"}
spec:
  topologySpreadConstraints:
    - {topologyKey: zone, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}, nodeTaintsPolicy: Honor}
  containers: [{name: main, image: app}]
---
metadata:
  name: spread-unlabelled
  labels: {app: spread}
  annotations: {outcome: "missing required label"}
spec:
  topologySpreadConstraints:
    - {topologyKey: rack, maxSkew: 1, whenUnsatisfiable: DoNotSchedule, labelSelector: {matchLabels: {app: spread}}}
  containers: [{name: main, image: app}]

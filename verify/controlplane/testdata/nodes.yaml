# The nodes that join once "old" is cordoned.
apiVersion: v1
kind: List
items:
- apiVersion: v1
  kind: Node
  metadata: {name: east, labels: {kubernetes.io/hostname: east, zone: a, disk: ssd}}
  status:
    capacity: {cpu: "4", memory: 8Gi, ephemeral-storage: 10Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata: {name: west, labels: {kubernetes.io/hostname: west, zone: b}}
  status:
    capacity: {cpu: "4", memory: 8Gi, ephemeral-storage: 10Gi, pods: "110"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata: {name: gpu, labels: {kubernetes.io/hostname: gpu, zone: c}}
  spec:
    taints: [{key: gpu, value: "true", effect: NoSchedule}]
  status:
    capacity: {cpu: "4", memory: 8Gi, ephemeral-storage: 10Gi, pods: "110", example.com/gpu: "1"}
    conditions: [{type: Ready, status: "True"}]
- apiVersion: v1
  kind: Node
  metadata: {name: tiny, labels: {kubernetes.io/hostname: tiny}}
  status:
    capacity: {cpu: "1", memory: 1Gi, ephemeral-storage: 1Gi, pods: "1"}
    conditions: [{type: Ready, status: "True"}]

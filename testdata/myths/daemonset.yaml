# A node of four cores with nothing on it but a DaemonSet pod that requests three.
apiVersion: v1
kind: Node
metadata: {name: node-a, labels: {pool: general}}
status:
  allocatable: {cpu: "4", memory: 16Gi, pods: "110"}
  conditions: [{type: Ready, status: "True"}]
---
apiVersion: v1
kind: Pod
metadata:
  name: agent-x7k2p
  ownerReferences: [{apiVersion: apps/v1, kind: DaemonSet, name: agent, uid: "1", controller: true}]
spec:
  nodeName: node-a
  containers: [{name: agent, image: agent, resources: {requests: {cpu: "3"}}}]
status: {phase: Running}

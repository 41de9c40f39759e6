# Four pods and their kubelet's stats summary. The node is short of memory.
apiVersion: v1
kind: List
items:
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: checkout, uid: "1"}
    spec:
      nodeName: node-a
      priority: 1000
      containers: [{name: app, resources: {requests: {memory: 512Mi}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: shop, name: ledger, uid: "2"}
    spec:
      nodeName: node-a
      containers: [{name: db, resources: {limits: {cpu: "1", memory: 2Gi, ephemeral-storage: 1Gi}}}]
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: jobs, name: report, uid: "3"}
    spec:
      nodeName: node-a
      containers: [{name: job}]
      volumes: [{name: scratch, emptyDir: {}}]
  - apiVersion: v1
    kind: Pod
    metadata: {namespace: kube-system, name: kube-proxy, uid: "4"}
    spec:
      nodeName: node-a
      priorityClassName: system-node-critical
      containers: [{name: proxy}]
---
node:
  nodeName: node-a
  memory: {availableBytes: 52428800, workingSetBytes: 4242538496}
  fs: {availableBytes: 21474836480, capacityBytes: 107374182400}
pods:
  - podRef: {namespace: shop, name: checkout, uid: "1"}
    memory: {workingSetBytes: 943718400}
    process_stats: {process_count: 40}
    containers: [{name: app, logs: {usedBytes: 104857600, inodesUsed: 5}}]
  - podRef: {namespace: shop, name: ledger, uid: "2"}
    memory: {workingSetBytes: 2040109465}
    process_stats: {process_count: 12}
    containers: [{name: db, rootfs: {usedBytes: 3221225472, inodesUsed: 900}}]
  - podRef: {namespace: jobs, name: report, uid: "3"}
    memory: {workingSetBytes: 31457280}
    process_stats: {process_count: 2}
    volume: [{name: scratch, usedBytes: 1073741824, inodesUsed: 20}]

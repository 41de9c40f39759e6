# Node groups for `setpoint scale-up` and `setpoint scale-down`, made to go with
# testdata/cases/cluster.json. docs/nodescale.md describes every field.
version: 1
groups:
  # The nodes that are there. A new node is like the first Ready one.
  - name: standard
    selector: {} # every node; usually a label, such as {pool: standard}
    min: 2
    max: 6
    price: 0.19
  # Groups with no node yet need a template.
  - name: large
    max: 4
    price: 0.77
    priority: 10
    template:
      capacity: {cpu: 16, memory: 64Gi}
      allocatable: {cpu: 15800m, memory: 62Gi}
  - name: xlarge
    max: 2
    price: 1.54
    priority: 20
    template:
      capacity: {cpu: 32, memory: 128Gi}
      allocatable: {cpu: 31700m, memory: 125Gi, pods: 250}
      labels: {topology.kubernetes.io/zone: a}

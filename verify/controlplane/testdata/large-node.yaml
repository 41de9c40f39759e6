apiVersion: v1
kind: Node
metadata:
  name: large
status:
  capacity: {cpu: "64", memory: 256Gi, pods: "1000"}
  conditions:
    - {type: Ready, status: "True"}

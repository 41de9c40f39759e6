apiVersion: v1
kind: Pod
metadata: {name: report}
spec:
  containers:
  - name: app
    image: report
    resources: {requests: {memory: 1Gi}, limits: {memory: 512Mi}}

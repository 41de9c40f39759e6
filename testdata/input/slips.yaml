apiVersion: v1
kind: Pod
metadata: {name: web}
spec:
  containers:
  - name: app
    resources:
      requets: {cpu: 250m}
      limits: {cpu: 500m, memory: 512m}

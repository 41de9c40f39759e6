# The same service without a CPU limit, so that its usage shows the whole demand,
# and with a policy that allows a large step.
apiVersion: apps/v1
kind: Deployment
metadata: {name: web-fast}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers:
      - name: app
        image: web
        resources:
          requests: {cpu: 500m, memory: 512Mi}
          limits: {memory: 512Mi}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web-fast}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web-fast}
  minReplicas: 2
  maxReplicas: 60
  metrics:
  - type: Resource
    resource: {name: cpu, target: {type: Utilization, averageUtilization: 60}}
  behavior:
    scaleUp:
      policies: [{type: Percent, value: 900, periodSeconds: 15}]

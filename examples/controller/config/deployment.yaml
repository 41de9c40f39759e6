apiVersion: v1
kind: Namespace
metadata:
  name: warmpool-system
  labels:
    pod-security.kubernetes.io/enforce: restricted
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: warmpool-controller
  namespace: warmpool-system
spec:
  replicas: 2 # one leads, the other stands by
  selector:
    matchLabels:
      app.kubernetes.io/name: warmpool-controller
  template:
    metadata:
      labels:
        app.kubernetes.io/name: warmpool-controller
    spec:
      serviceAccountName: warmpool-controller
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        seccompProfile:
          type: RuntimeDefault
      topologySpreadConstraints:
        - topologyKey: kubernetes.io/hostname
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: warmpool-controller
      containers:
        - name: controller
          image: warmpool-controller
          args:
            - --leader-election-namespace=warmpool-system
            - --metrics-address=:8080
            - --probe-address=:8081
          ports:
            - {name: metrics, containerPort: 8080}
            - {name: probes, containerPort: 8081}
          livenessProbe:
            httpGet: {path: /healthz, port: probes}
          readinessProbe:
            httpGet: {path: /readyz, port: probes}
          resources:
            requests: {cpu: 100m, memory: 256Mi}
            limits: {memory: 256Mi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: warmpool-controller
  namespace: warmpool-system
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: warmpool-controller

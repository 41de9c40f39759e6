apiVersion: v1
kind: PodTemplate
metadata:
  name: sandbox
template:
  spec:
    terminationGracePeriodSeconds: 1 # a terminating pod counts against poolMax
    containers:
      - name: sandbox
        image: busybox:1.37
        command: [sleep, infinity]
        resources:
          requests: {cpu: 10m, memory: 16Mi}
---
apiVersion: warmpool.example.com/v1alpha1
kind: WarmPool
metadata:
  name: sandboxes
spec:
  templateName: sandbox
  poolMax: 20
  bufferMin: 2
  bufferMax: 5

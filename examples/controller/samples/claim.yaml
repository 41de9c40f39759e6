apiVersion: warmpool.example.com/v1alpha1
kind: PodClaim
metadata:
  name: job-1
spec:
  poolName: sandboxes

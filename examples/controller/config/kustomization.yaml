apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - crd-warmpool.yaml
  - crd-podclaim.yaml
  - deployment.yaml
  - rbac.yaml
images:
  # Point this at the image that you built and pushed.
  - name: warmpool-controller
    newName: warmpool-controller
    newTag: dev

apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: podclaims.warmpool.example.com
spec:
  group: warmpool.example.com
  scope: Namespaced
  names: {kind: PodClaim, listKind: PodClaimList, plural: podclaims, singular: podclaim}
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Pool, type: string, jsonPath: .spec.poolName}
        - {name: Phase, type: string, jsonPath: .status.phase}
        - {name: Pod, type: string, jsonPath: .status.podName}
        - {name: Age, type: date, jsonPath: .metadata.creationTimestamp}
      schema:
        openAPIV3Schema:
          description: PodClaim asks a WarmPool for one pod. Deleting the claim releases the pod, which is then deleted.
          type: object
          required: [spec]
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            spec:
              type: object
              required: [poolName]
              properties:
                poolName:
                  description: The WarmPool, in the claim's namespace.
                  type: string
                  minLength: 1
                  maxLength: 63
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: cannot be changed}
            status:
              type: object
              properties:
                phase:
                  description: Waiting for a Ready pod, Bound to one, or Lost because that pod has ended.
                  type: string
                  enum: [Waiting, Bound, Lost]
                podName:
                  description: The pod that was handed out. It never changes.
                  type: string
                  maxLength: 253
                  x-kubernetes-validations:
                    - {rule: self == oldSelf, message: cannot be changed}

apiVersion: apps/v1
kind: Deployment
metadata: {namespace: shop, name: checkout}
spec:
  selector: {matchLabels: {app: checkout}}
  template:
    metadata: {labels: {app: checkout}}
    spec:
      containers:
        - name: app
          image: checkout
          resources:
            limits: {cpu: "1", memory: 4Gi}
        - name: proxy
          image: proxy
          resources:
            requests: {cpu: 100m}
            limits: {cpu: 500m, memory: 128Mi}
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {namespace: shop, name: ledger}
spec:
  selector: {matchLabels: {app: ledger}}
  template:
    metadata: {labels: {app: ledger}}
    spec:
      containers:
        - name: db
          image: db
          resources:
            limits: {cpu: "2", memory: 8Gi}

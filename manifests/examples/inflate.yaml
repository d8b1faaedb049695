# Pods that do nothing but ask for a CPU each. To watch Karpenter launch nodes:
#   kubectl scale deployment inflate --replicas 10
apiVersion: apps/v1
kind: Deployment
metadata:
  name: inflate
  namespace: default
  annotations:
    pulumi.com/patchForce: "true" # so that `pulumi up` can take the replica count back from kubectl
spec:
  replicas: 0
  selector:
    matchLabels: {app: inflate}
  template:
    metadata:
      labels: {app: inflate}
    spec:
      terminationGracePeriodSeconds: 0
      containers:
        - name: pause
          image: registry.k8s.io/pause:3.10
          resources:
            requests: {cpu: "1"}

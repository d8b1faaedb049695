# Kinds that the examples leave out.
apiVersion: v1
kind: Namespace
metadata: {name: team}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: worker-values, namespace: team}
data: {values.yaml: "vpc: ${VPC_ID}", retries: 3}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: readers, namespace: team}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: Group, name: readers}]
---
apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata: {name: internal, namespace: team}
spec: {type: oci, url: "oci://210987654321.dkr.ecr.us-east-1.amazonaws.com/team"}
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: worker, namespace: team}
spec:
  interval: 1h
  timeout: 45m
  chart: {spec: {chart: worker, version: 1.0.0, sourceRef: {kind: HelmRepository, name: internal}}}
  valuesFrom: [{kind: ConfigMap, name: worker-values}]
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: paused}
spec: {interval: 10m, prune: true, suspend: true, sourceRef: {kind: GitRepository, name: fleet}}
---
apiVersion: karpenter.sh/v1alpha1
kind: NodeOverlay
metadata: {name: discount}
spec:
  requirements: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]
  priceAdjustment: -10%

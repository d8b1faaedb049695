apiVersion: source.toolkit.fluxcd.io/v1
kind: HelmRepository
metadata:
  name: podinfo
  namespace: flux-system
spec:
  interval: 1h
  url: https://stefanprodan.github.io/podinfo
---
apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata:
  name: podinfo
  namespace: flux-system
spec:
  interval: 30m
  timeout: 10m # the first install waits for a node to boot
  releaseName: podinfo
  targetNamespace: podinfo
  chart:
    spec:
      chart: podinfo
      version: 6.14.1
      sourceRef: {kind: HelmRepository, name: podinfo}
  install:
    createNamespace: true
    strategy: {name: RetryOnFailure, retryInterval: 2m}
  upgrade:
    strategy: {name: RetryOnFailure, retryInterval: 2m}
  driftDetection:
    mode: enabled

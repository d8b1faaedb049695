# Valid specs that between them use most fields, for the property test to mutate.
NodePool:
  - template:
      metadata: {labels: {team: a}, annotations: {example.com/note: x}}
      spec:
        nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}
        expireAfter: 720h
        terminationGracePeriod: 1h30m
        taints: [{key: a, value: b, effect: NoSchedule, timeAdded: "2026-01-01T00:00:00Z"}]
        startupTaints: [{key: example.com/starting, effect: NoExecute}]
        requirements:
          - {key: karpenter.sh/capacity-type, operator: In, values: [spot, on-demand], minValues: 2}
          - {key: karpenter.k8s.aws/instance-generation, operator: Gt, values: ["4"]}
          - {key: example.com/tier, operator: Exists}
    limits: {cpu: 100, memory: 10Gi}
    weight: 10
    disruption:
      consolidationPolicy: WhenEmpty
      consolidateAfter: 30s
      budgets: [{nodes: 10%}, {nodes: "0", reasons: [Drifted, Empty], schedule: 0 9 * * 1-5, duration: 8h}]
  - replicas: 2
    limits: {nodes: 4}
    template: {spec: {nodeClassRef: {group: karpenter.k8s.aws, kind: EC2NodeClass, name: default}, requirements: []}}
EC2NodeClass:
  - amiSelectorTerms: [{alias: al2023@latest}]
    amiFamily: AL2023
    subnetSelectorTerms: [{tags: {tier: private}}, {id: subnet-0a}]
    securityGroupSelectorTerms: [{name: nodes}, {id: sg-0a}]
    capacityReservationSelectorTerms: [{id: cr-0a}, {tags: {a: b}, ownerID: "123456789012", instanceMatchCriteria: open}]
    tags: {team: a}
    userData: "#!/bin/sh"
    metadataOptions: {httpEndpoint: enabled, httpProtocolIPv6: disabled, httpPutResponseHopLimit: 1, httpTokens: required}
    blockDeviceMappings:
      - {deviceName: /dev/xvda, rootVolume: true, ebs: {volumeSize: 20Gi, volumeType: gp3, iops: 3000, encrypted: true}}
      - {deviceName: /dev/xvdb, rootVolume: false, ebs: {snapshotID: snap-0a, volumeInitializationRate: 100}}
  - amiFamily: Custom
    amiSelectorTerms: [{id: ami-0a}, {name: mine, owner: self}, {ssmParameter: /a/b}]
    kubelet:
      clusterDNS: [10.0.0.10]
      maxPods: 110
      kubeReserved: {cpu: 100m}
      systemReserved: {memory: 1Gi}
      evictionHard: {nodefs.available: 10%}
      evictionSoft: {memory.available: 500Mi}
      evictionSoftGracePeriod: {memory.available: 1m}
      imageGCHighThresholdPercent: 85
      imageGCLowThresholdPercent: 80
    networkInterfaces:
      - {networkCardIndex: 0, deviceIndex: 0, interfaceType: interface}
      - {networkCardIndex: 0, deviceIndex: 1, interfaceType: efa-only}
    connectionTracking: {udpTimeout: 30}
    placementGroupSelector: {name: close}
    cpuOptions: {nestedVirtualization: enabled}
    instanceStorePolicy: RAID0
    ipPrefixCount: 1
HelmRelease:
  - interval: 10m
    timeout: 5m
    releaseName: app
    targetNamespace: default
    storageNamespace: default
    chart: {spec: {chart: app, version: 1.x, reconcileStrategy: Revision, sourceRef: {kind: HelmRepository, name: podinfo}}}
    dependsOn: [{name: podinfo, namespace: flux-system}]
    install: {crds: Create, strategy: {name: RetryOnFailure, retryInterval: 1m}, remediation: {retries: 3}}
    upgrade: {serverSideApply: auto, strategy: {name: RemediateOnFailure}, remediation: {strategy: rollback}}
    uninstall: {deletionPropagation: foreground}
    test: {enable: true, filters: [{name: smoke}]}
    driftDetection: {mode: warn, ignore: [{paths: [/spec/replicas], target: {kind: Deployment}}]}
    postRenderers: [{kustomize: {images: [{name: a, newTag: b}], patches: [{patch: "{a: b}"}]}}]
    valuesFrom: [{kind: ConfigMap, name: more, optional: true, valuesKey: v.yaml, targetPath: "a.b[0]"}]
    kubeConfig: {configMapRef: {name: cluster-vars}}
    values: {a: {b: 1}}
Kustomization:
  - {interval: 10m, prune: true, path: ./a, namePrefix: a-, deletionPolicy: Orphan, buildMetadata: [originAnnotations],
     sourceRef: {kind: GitRepository, name: fleet}, postBuild: {substitute: {A: b}}, decryption: {provider: sops},
     healthChecks: [{kind: Deployment, name: a}]}
GitRepository:
  - {interval: 1m, timeout: 60s, url: "https://example.com/a", ref: {branch: main}, provider: azure, serviceAccountName: a}
OCIRepository:
  - {interval: 1m, url: "oci://example.com/a", ref: {tag: v1}, layerSelector: {operation: copy}, verify: {provider: cosign}}
Bucket:
  - {interval: 1m, bucketName: a, endpoint: example.com, provider: aws, sts: {provider: aws, endpoint: "https://a.example"}}
ImagePolicy:
  - {imageRepositoryRef: {name: shop}, policy: {semver: {range: 1.x}}, digestReflectionPolicy: Always, interval: 5m}
NodeOverlay:
  - {requirements: [{key: kubernetes.io/arch, operator: NotIn, values: [arm64]}], priceAdjustment: -10%, weight: 5,
     capacity: {example.com/dongle: 1}}

# yaml-language-server: $schema=docs/stack.schema.json
config:
  aws:region: us-west-2
  slipway:cluster:
    version: "1.36"
  slipway:network:
    zones: 2
  slipway:karpenter:
    replicas: 1
    cpu: 500m
  slipway:nodePools:
    default:
      limits: {cpu: 32}
      terminationGracePeriod: 10m
      requirements:
        karpenter.sh/capacity-type: [spot, on-demand]

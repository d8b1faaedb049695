# Somebody's cluster, with another CNI, in another partition.
config:
  aws:region: cn-north-1
  slipway:cluster: {existing: {name: theirs}}
  slipway:karpenter: {namespace: autoscaling, hostNetwork: true}

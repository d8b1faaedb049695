# No way to the internet: charts and images come from ECR.
config:
  aws:region: us-west-2
  slipway:network: {nat: none}
  slipway:karpenter: {registry: "${AWS_ACCOUNT_ID}.dkr.ecr.us-west-2.amazonaws.com/karpenter"}
  slipway:flux: {registry: "${AWS_ACCOUNT_ID}.dkr.ecr.us-west-2.amazonaws.com/flux"}
  slipway:helmReleases:
    podinfo:
      repository: oci://${AWS_ACCOUNT_ID}.dkr.ecr.us-west-2.amazonaws.com/charts
      values: {image: {repository: "${AWS_ACCOUNT_ID}.dkr.ecr.us-west-2.amazonaws.com/podinfo"}}

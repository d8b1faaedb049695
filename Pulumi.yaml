name: slipway
description: A VPC, EKS, Karpenter on Fargate and Flux in one `pulumi up`
runtime:
  name: python
  options:
    toolchain: pip
    virtualenv: venv
config:
  # Without a default Kubernetes provider, nothing can reach your current kubectl context.
  pulumi:disable-default-providers:
    value: [kubernetes]
template:
  description: A VPC, EKS, Karpenter on Fargate and Flux in one `pulumi up`
  config:
    aws:region:
      description: The AWS region to build in
      default: us-west-2

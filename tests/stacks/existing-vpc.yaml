# A private cluster in somebody's VPC.
config:
  aws:region: us-east-2
  slipway:network:
    existing: {vpcId: vpc-0123abcd, privateSubnetIds: [subnet-0aaa, subnet-0bbb, subnet-0ccc]}
  slipway:cluster: {publicAccess: false, privateAccessCidrs: [10.0.0.0/8]}

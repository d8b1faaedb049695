# Needs `crossplane: {providers: [s3], policyArns: [...]}`. Removing this object deletes the bucket, once it is empty.
apiVersion: s3.aws.m.upbound.io/v1beta1
kind: Bucket
metadata:
  name: example
  namespace: default
  annotations:
    crossplane.io/external-name: slipway-example-${AWS_ACCOUNT_ID}-${VPC_ID} # bucket names are global
spec:
  forProvider:
    region: ${AWS_REGION}

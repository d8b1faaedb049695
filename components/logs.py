"""CloudWatch log groups that the stack owns, so that a destroy removes them."""

from collections.abc import Mapping

import pulumi
import pulumi_aws as aws

RETENTION_DAYS = 365


def log_group(name: str, called: str, tags: Mapping[str, str], parent: pulumi.Resource) -> "aws.cloudwatch.LogGroup":
    opts = pulumi.ResourceOptions(parent=parent)
    return aws.cloudwatch.LogGroup(name, name=called, retention_in_days=RETENTION_DAYS, tags=tags or None, opts=opts)

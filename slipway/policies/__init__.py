"""IAM policy documents, as plain data."""

from collections.abc import Sequence

from ..aws import Account
from ..data import Json, present


def document(*statements: Json) -> Json:
    return {"Version": "2012-10-17", "Statement": list(statements)}


def actions(service: str, names: str) -> list[str]:
    return [f"{service}:{name}" for name in names.split()]


def allow(sid: str, granted: Sequence[str], resources: str | Sequence[str] = "*", when: Json | None = None) -> Json:
    listed = [resources] if isinstance(resources, str) else list(resources)
    return present(Sid=sid, Effect="Allow", Action=list(granted), Resource=listed, Condition=when)


def trust_service(service: str, when: Json | None = None) -> Json:
    return document(present(Effect="Allow", Principal={"Service": service}, Action="sts:AssumeRole", Condition=when))


def trust_service_account(provider_arn: str, issuer: str, namespace: str, name: str) -> Json:
    """IRSA. `issuer` has no scheme."""
    claims = {f"{issuer}:aud": "sts.amazonaws.com", f"{issuer}:sub": f"system:serviceaccount:{namespace}:{name}"}
    return document(
        {
            "Effect": "Allow",
            "Principal": {"Federated": provider_arn},
            "Action": "sts:AssumeRoleWithWebIdentity",
            "Condition": {"StringEquals": claims},
        }
    )


def write_logs(account: Account, log_group: str) -> Json:
    """No CreateLogGroup: a writer that may create its group brings it back after a destroy."""
    group = account.arn("logs", f"log-group:{log_group}")
    granted = actions("logs", "CreateLogStream DescribeLogStreams PutLogEvents")
    return allow("WriteLogs", granted, [group, f"{group}:*"])


def use_key_for_volumes(account: Account, key_arn: str) -> list[Json]:
    via_ec2 = {
        "StringEquals": {
            "kms:ViaService": sorted({f"ec2.{account.region}.{s}" for s in ("amazonaws.com", account.dns_suffix)})
        }
    }
    use = actions("kms", "Decrypt DescribeKey Encrypt GenerateDataKey* ReEncrypt*")
    return [
        allow("UseVolumeKey", use, key_arn, via_ec2),
        allow("GrantVolumeKey", ["kms:CreateGrant"], key_arn, {"Bool": {"kms:GrantIsForAWSResource": "true"}}),
    ]


def read_ecr(repository_arns: Sequence[str]) -> list[Json]:
    read = """BatchCheckLayerAvailability BatchGetImage DescribeImages DescribeRepositories GetDownloadUrlForLayer
        ListImages"""
    return [
        allow("SignIn", ["ecr:GetAuthorizationToken"]),
        allow("ReadRepositories", actions("ecr", read), repository_arns),
    ]


def decrypt(key_arn: str) -> list[Json]:
    return [allow("DecryptSops", actions("kms", "Decrypt DescribeKey"), key_arn)]

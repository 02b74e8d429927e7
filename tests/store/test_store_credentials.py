"""Each source of credentials, mocked on loopback. MinIO checks the signatures that the keys make."""
import json
import time
from datetime import datetime, timedelta, timezone
from urllib.parse import parse_qs

import pytest

from harness.object_tool import ObjectError, ObjectTool
from harness.store import ACCESS_KEY, SECRET_KEY
from harness.store_proxy import Reply, Service, refusal

pytestmark = [pytest.mark.full, pytest.mark.sanitize]


@pytest.fixture(scope="module")
def url(minio):
    minio.put(url := f"{minio.bucket()}/t/x", "x")
    return url


@pytest.fixture
def keyless(proxy):
    return {"AWS_ENDPOINT_URL": proxy.endpoint, "AWS_EC2_METADATA_DISABLED": "true", "AWS_MAX_ATTEMPTS": "2"}


def expiring(minio, seconds=3600):
    expiry = datetime.now(timezone(timedelta(hours=-5))) + timedelta(seconds=seconds)
    return {**minio.temporary_keys(), "Expiration": expiry.isoformat()}


def as_role(keys):
    return Reply(200, json.dumps({name.removeprefix("Session"): value for name, value in keys.items()}).encode())


def as_sts(keys):
    fields = "".join(f"<{name}>{value}</{name}>" for name, value in keys.items())
    return Reply(200, f"<Response><Result><Credentials>{fields}</Credentials></Result></Response>".encode())


def signer(request):
    return request.headers["Authorization"].split("Credential=")[1].split("/")[0]


def test_no_keys_read_only_a_public_bucket(minio, keyless, url):
    bucket = minio.bucket()
    minio.put(f"{bucket}/x", "open")
    rule = {"Effect": "Allow", "Principal": {"AWS": ["*"]}, "Action": ["s3:GetObject"],
            "Resource": [f"arn:aws:s3:::{bucket[5:]}/*"]}
    minio.call("PUT", bucket, {"policy": ""}, json.dumps({"Version": "2012-10-17", "Statement": [rule]}).encode())
    with ObjectTool(keyless) as tool:
        assert tool.read(f"{bucket}/x") == b"open"
        with pytest.raises(ObjectError, match="403 AccessDenied.*42501.*No credentials were found"):
            tool.read(url)


@pytest.mark.parametrize("variables, message", [
    ({"AWS_ACCESS_KEY_ID": ACCESS_KEY}, "only one of"),
    ({"AWS_ACCESS_KEY_ID": ACCESS_KEY, "AWS_SECRET_ACCESS_KEY": "wrong"}, "SignatureDoesNotMatch.*the environment"),
    ({"AWS_PROFILE": "nobody"}, 'profile "nobody" is in neither'),
    ({"AWS_WEB_IDENTITY_TOKEN_FILE": "/nowhere"}, "AWS_ROLE_ARN is not"),
    ({"AWS_ENDPOINT_URL": "127.0.0.1"}, "must be http://"),
    ({"AWS_REGION": "a/b"}, "not the name of a region"),
])
def test_a_wrong_setting_is_named(keyless, url, variables, message):
    with ObjectTool({**keyless, **variables}) as tool, pytest.raises(ObjectError, match=message):
        tool.read(url)


def test_profile_files_as_people_save_them_and_rewrite_them(minio, proxy, url, tmp_path):
    def save(keys):
        (tmp_path / ".aws/credentials").write_text(
            "[default]\naws_access_key_id=other\naws_secret_access_key=other\n\n[ lake ] # mine\r\n; rotated\r\n"
            f"AWS_ACCESS_KEY_ID = {keys['AccessKeyId']}\r\n  aws_secret_access_key={keys['SecretAccessKey']} \r\n"
            f"aws_session_token = {keys['SessionToken']}")

    (tmp_path / ".aws").mkdir()
    (tmp_path / ".aws/config").write_text(
        f"\ufeff[profile lake]\ns3 =\n  addressing_style = virtual\n"
        f"endpoint_url = http://localhost:{proxy.server_port}\n")
    first, second = minio.temporary_keys(), minio.temporary_keys()
    save(first)
    with ObjectTool(HOME=tmp_path, AWS_PROFILE="lake", AWS_CONFIG_FILE="", AWS_SHARED_CREDENTIALS_FILE="",
                    AWS_ENDPOINT_URL="", AWS_ENDPOINT_URL_STS=proxy.endpoint) as tool:
        assert tool.read(url) == b"x"
        save(second)
        proxy.fail_next("expired")
        assert tool.read(url) == b"x"
    assert [signer(request) for request in proxy.requests] == [keys["AccessKeyId"] for keys in (first, first, second)]
    assert proxy.requests[0].path == "/t/x"


def test_a_profile_with_a_role_a_command_or_single_sign_on(minio, proxy, keyless, url, tmp_path):
    keys = expiring(minio)
    (tmp_path / "keys").write_text(json.dumps({"Version": 1, **keys}))
    (tmp_path / "config").write_text(f"""
[profile base]
aws_access_key_id = {ACCESS_KEY}
aws_secret_access_key = {SECRET_KEY}
[profile role]
role_arn = arn:aws:iam::1:role/reader
source_profile = base
external_id = a&b
[profile loop]
role_arn = arn:aws:iam::1:role/reader
source_profile = loop
[profile command]
credential_process = cat '{tmp_path}/keys'
[profile broken]
credential_process = exit 3
[profile sso]
sso_session = work
""")
    with Service(lambda _: as_sts(keys)) as sts:
        keyless.update(AWS_CONFIG_FILE=str(tmp_path / "config"), AWS_ENDPOINT_URL_STS=sts.endpoint)
        for profile in ("role", "command"):
            with ObjectTool(keyless, AWS_PROFILE=profile) as tool:
                assert tool.read(url) == b"x" and signer(proxy.requests[-1]) == keys["AccessKeyId"]
        for profile, message in (("loop", "its own source"), ("broken", "process failed"), ("sso", "sign-on")):
            with ObjectTool(keyless, AWS_PROFILE=profile) as tool, pytest.raises(ObjectError, match=message):
                tool.read(url)
    [request] = sts.requests
    assert signer(request) == ACCESS_KEY and parse_qs(request.body.decode())["ExternalId"] == ["a&b"]
    with ObjectTool(keyless, AWS_PROFILE="role", AWS_ENDPOINT_URL_STS=minio.endpoint) as tool:
        assert tool.read(url) == b"x" and signer(proxy.requests[-1]) not in (ACCESS_KEY, keys["AccessKeyId"])


def test_a_web_identity_is_renewed_before_it_expires(minio, proxy, keyless, url, tmp_path):
    token = tmp_path / "token"
    token.write_text("first+token\n")
    with Service(lambda _: as_sts(expiring(minio, 4))) as sts, ObjectTool(
            keyless, AWS_ENDPOINT_URL_STS=sts.endpoint, AWS_ROLE_ARN="arn:r",
            AWS_WEB_IDENTITY_TOKEN_FILE=token) as tool:
        assert tool.read(url) == b"x"
        token.write_text("second-token")
        time.sleep(2.1)
        assert tool.read(url) == b"x"
        sent = [parse_qs(request.body.decode())["WebIdentityToken"] for request in sts.requests]
        assert sent == [["first+token"], ["second-token"]]
        assert len(proxy.requests) == len({signer(request) for request in proxy.requests}) == 2

        sts.respond = lambda _: refusal(400, "InvalidIdentityToken", "second-token is no good")
        proxy.fail_next("expired")
        with pytest.raises(ObjectError, match=r"cannot assume the role arn:r.*InvalidIdentityToken: \*+ is no good"):
            tool.read(url)


def test_a_containers_role(minio, keyless, url, tmp_path):
    (tmp_path / "token").write_text("open sesame")

    def respond(request):
        return as_role(expiring(minio)) if request.headers["Authorization"] == "open sesame" else Reply(401)

    with Service(respond) as agent:
        keyless["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"{agent.endpoint}/keys"
        with ObjectTool(keyless, AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE=tmp_path / "token") as tool:
            assert tool.read(url) == tool.read(url) == b"x" and len(agent.requests) == 1
        with ObjectTool(keyless) as tool, pytest.raises(ObjectError, match="answered 401"):
            tool.read(url)
        keyless["AWS_CONTAINER_CREDENTIALS_FULL_URI"] = f"http://agent.localhost:{agent.server_port}/keys"
        with ObjectTool(keyless) as tool, pytest.raises(ObjectError, match="must use https"):
            tool.read(url)


@pytest.mark.parametrize("sessions", [True, False])
def test_an_instances_role(minio, proxy, keyless, url, sessions):
    roles = "/latest/meta-data/iam/security-credentials/"

    def respond(request):
        if (request.method, request.path) == ("PUT", "/latest/api/token"):
            return Reply(200, b"session") if sessions else Reply(405)
        if sessions and request.headers["X-aws-ec2-metadata-token"] != "session":
            return Reply(401)
        return {roles: Reply(200, b"reader\n"), f"{roles}reader": as_role(expiring(minio))}[request.path]

    with Service(respond) as mock:
        keyless["AWS_EC2_METADATA_SERVICE_ENDPOINT"] = mock.endpoint
        with ObjectTool(keyless) as tool, pytest.raises(ObjectError, match="No credentials"):
            tool.read(url)
        assert not mock.requests
        with ObjectTool(keyless, AWS_EC2_METADATA_DISABLED="false") as tool:
            proxy.fail_next("expired")
            assert tool.read(url) == b"x" and len(mock.requests) == 6


def test_a_grant_covers_its_folder_only(minio, keyless, url):
    bucket = url.removesuffix("/t/x")
    minio.put(f"{bucket}/t2/x", "x")
    keys = minio.temporary_keys()
    with ObjectTool(keyless) as tool:
        tool("grant", bucket, ACCESS_KEY, "wrong")
        tool("grant", f"s3a{bucket[2:]}/t/", "expired", "expired")
        tool("grant", f"{bucket}/t", *keys.values(), minio.endpoint)
        assert tool.read(url) == b"x" and tool.urls(f"{bucket}/t") == [url]
        with pytest.raises(ObjectError, match="SignatureDoesNotMatch.*the catalog"):
            tool.read(f"{bucket}/t2/x")

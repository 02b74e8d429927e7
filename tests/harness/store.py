"""Real S3 servers on loopback, with a small client of their own to lay objects out."""
import hashlib
import hmac
import http.client
import json
import os
import shutil
import ssl
import subprocess
import tempfile
import time
import uuid
from pathlib import Path
from typing import Mapping, Sequence, TypeVar
from urllib.parse import quote, unquote_plus
from xml.etree import ElementTree

from .conda import conda_environment
from .process import Process, free_port, wait_until

ACCESS_KEY, SECRET_KEY, REGION = "test-access-key", "test-secret-key-0123456789", "us-east-1"

S = TypeVar("S", bound="Store")


def keep_off_aws() -> None:
    """No process that a test starts may use the developer's account, or ask a cloud's metadata service."""
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        del os.environ[name]
    os.environ.update(
        AWS_EC2_METADATA_DISABLED="true",
        AWS_ENDPOINT_URL=f"http://127.0.0.1:{free_port()}",
        AWS_CONFIG_FILE=os.devnull,
        AWS_SHARED_CREDENTIALS_FILE=os.devnull,
        no_proxy=",".join(filter(None, [os.environ.get("no_proxy"), "127.0.0.1,localhost,.localhost"])),
    )


class Store:
    """Use one of its kinds in a `with`. `environment` points Skein, or any of AWS's clients, at it."""

    def __init__(self) -> None:
        self.folder = Path(tempfile.mkdtemp(prefix="skein-test-"))
        self.port = free_port()
        self.region = REGION
        self.certificate: Path | None = None
        self.process: Process

    @property
    def endpoint(self) -> str:
        return f"{'https' if self.certificate else 'http'}://127.0.0.1:{self.port}"

    @property
    def environment(self) -> dict[str, str]:
        return {
            "AWS_ENDPOINT_URL": self.endpoint,
            "AWS_REGION": self.region,
            "AWS_ACCESS_KEY_ID": ACCESS_KEY,
            "AWS_SECRET_ACCESS_KEY": SECRET_KEY,
            "AWS_EC2_METADATA_DISABLED": "true",
        }

    def __enter__(self: S) -> S:
        try:
            self.process.start()
            wait_until(self._serves, f"{self.process.name} to take an object")
        except BaseException:
            print(self.process.log()[-3000:])
            self.__exit__()
            raise
        return self

    def __exit__(self, *exception: object) -> None:
        self.process.kill()
        shutil.rmtree(self.folder, ignore_errors=True)

    def _serves(self) -> bool:
        assert not self.process.died, f"{self.process.name} ended"
        try:
            self.request("PUT", "/ready")
            return self.request("PUT", "/ready/ready", body=b"ready")[0] == 200
        except OSError:
            return False

    def request(
        self, method: str, path: str, query: Mapping[str, str] = {}, body: bytes = b"", service: str = "s3"
    ) -> tuple[int, bytes]:
        """Signs with Signature Version 4, in code that shares nothing with Skein's."""
        now = time.strftime("%Y%m%dT%H%M%SZ", time.gmtime())
        digest = hashlib.sha256(body).hexdigest()
        headers = {"host": f"127.0.0.1:{self.port}", "x-amz-content-sha256": digest, "x-amz-date": now}
        path = quote(path)
        encoded = "&".join(f"{name}={quote(value, safe='')}" for name, value in sorted(query.items()))
        listed = "".join(f"{name}:{value}\n" for name, value in headers.items())
        canonical = "\n".join([method, path, encoded, listed, ";".join(headers), digest])
        scope = [now[:8], self.region, service, "aws4_request"]
        text = "\n".join(["AWS4-HMAC-SHA256", now, "/".join(scope), hashlib.sha256(canonical.encode()).hexdigest()])
        key = f"AWS4{SECRET_KEY}".encode()
        for step in [*scope, text]:
            key = hmac.digest(key, step.encode(), "sha256")
        headers["authorization"] = (f"AWS4-HMAC-SHA256 Credential={ACCESS_KEY}/{'/'.join(scope)}, "
                                    f"SignedHeaders={';'.join(headers)}, Signature={key.hex()}")
        if service == "sts":
            headers["content-type"] = "application/x-www-form-urlencoded"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=60)
        if self.certificate:
            trust = ssl.create_default_context(cafile=self.certificate)
            connection = http.client.HTTPSConnection("127.0.0.1", self.port, timeout=60, context=trust)
        try:
            connection.request(method, f"{path}?{encoded}" if encoded else path, body, headers)
            reply = connection.getresponse()
            return reply.status, reply.read()
        finally:
            connection.close()

    def call(self, method: str, url: str, query: Mapping[str, str] = {}, body: bytes = b"") -> bytes:
        status, reply = self.request(method, url.removeprefix("s3:/"), query, body)
        assert status < 300, f"{method} {url}: {status} {reply!r}"
        return reply

    def bucket(self) -> str:
        """The URL of a new, empty bucket."""
        url = f"s3://b{uuid.uuid4().hex[:12]}"
        self.call("PUT", url)
        return url

    def put(self, url: str, content: bytes | str) -> None:
        self.call("PUT", url, body=content.encode() if isinstance(content, str) else content)

    def get(self, url: str) -> bytes:
        return self.call("GET", url)

    def remove(self, url: str) -> None:
        self.call("DELETE", url)

    def upload(self, folder: Path, url: str) -> None:
        """Copies every file below a folder."""
        for file in sorted(folder.rglob("*")):
            if file.is_file():
                self.put(f"{url}/{file.relative_to(folder)}", file.read_bytes())

    def urls(self, url: str) -> list[str]:
        """Every object whose URL begins with this one."""
        bucket, _, prefix = url.removeprefix("s3://").partition("/")
        query = {"list-type": "2", "prefix": prefix, "encoding-type": "url"}
        found: list[str] = []
        while True:
            page = ElementTree.fromstring(self.call("GET", f"s3://{bucket}", query))
            found += [f"s3://{bucket}/{unquote_plus(key.text or '')}" for key in page.findall("{*}Contents/{*}Key")]
            if page.findtext("{*}IsTruncated") != "true":
                return found
            query["continuation-token"] = page.findtext("{*}NextContinuationToken") or ""

    def _define(self, name: str, command: Sequence[object], environment: Mapping[str, str] = {}) -> None:
        self.process = Process(name, command, self.folder / "log", {"HOME": str(self.folder), **environment})


class Minio(Store):
    """With `tls` it has a self-signed `certificate`. Its buckets are also the hosts BUCKET.localhost."""

    def __init__(self, tls: bool = False, region: str = REGION) -> None:
        program = conda_environment("minio", "minio-server") / "minio"
        super().__init__()
        self.region = region
        certificates = self.folder / "certificates"
        certificates.mkdir()
        if tls:
            self.certificate = certificates / "public.crt"
            subprocess.run(
                ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes",
                 "-subj", "/CN=store", "-addext", "subjectAltName=IP:127.0.0.1", "-days", "2",
                 "-keyout", certificates / "private.key", "-out", self.certificate],
                check=True, capture_output=True)
        self._define(
            "minio",
            [program, "server", "--quiet", "--address", f"127.0.0.1:{self.port}", "--certs-dir", certificates,
             self.folder / "data"],
            {"MINIO_ROOT_USER": ACCESS_KEY, "MINIO_ROOT_PASSWORD": SECRET_KEY, "MINIO_UPDATE": "off",
             "MINIO_BROWSER": "off", "MINIO_CALLHOME_ENABLE": "off", "MINIO_DOMAIN": "localhost",
             "MINIO_SITE_REGION": region})

    def temporary_keys(self) -> dict[str, str]:
        """AccessKeyId, SecretAccessKey and SessionToken, from its own STS."""
        status, reply = self.request("POST", "/", body=b"Action=AssumeRole&Version=2011-06-15", service="sts")
        assert status == 200, reply
        root = ElementTree.fromstring(reply)
        names = ("AccessKeyId", "SecretAccessKey", "SessionToken")
        return {name: root.findtext(f".//{{*}}{name}") or "" for name in names}


class SeaweedFS(Store):
    """It also serves an Iceberg REST catalog at `catalog`, for the table buckets that `shell` has made."""

    def __init__(self) -> None:
        self._program = conda_environment("seaweedfs", "seaweedfs=4.18") / "weed"
        super().__init__()
        self.catalog_port = free_port()
        self.catalog = f"http://127.0.0.1:{self.catalog_port}"
        ports = {f"{part}.port{kind}": free_port() for part in ("master", "volume", "filer") for kind in ("", ".grpc")}
        self._master = f"127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
        identity = {"name": "test", "credentials": [{"accessKey": ACCESS_KEY, "secretKey": SECRET_KEY}],
                    "actions": ["Admin", "Read", "Write", "List", "Tagging"]}
        (self.folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
        (self.folder / "data").mkdir()
        options = {
            "dir": self.folder / "data", "ip": "127.0.0.1", "ip.bind": "127.0.0.1", "master.telemetry": "false",
            "master.volumeSizeLimitMB": 100, "volume.max": 1000, "volume.minFreeSpace": 0, "s3": "true",
            "s3.config": self.folder / "s3.json", "s3.port": self.port, "s3.port.grpc": free_port(),
            "s3.port.iceberg": self.catalog_port, **ports,
        }
        self._define("seaweedfs", [self._program, "server", *(f"-{name}={value}" for name, value in options.items())])

    def shell(self, command: str) -> str:
        done = subprocess.run([self._program, "shell", f"-master={self._master}"], input=command, text=True,
                              capture_output=True, check=True, timeout=60)
        return done.stdout

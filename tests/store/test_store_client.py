"""The client of skein/object.h, against real servers and through a proxy that breaks their replies."""
import random
import re
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness.object_tool import ObjectError, ObjectTool
from harness.store import ACCESS_KEY, SECRET_KEY, Minio
from harness.store_proxy import Reply, refusal

pytestmark = pytest.mark.full

# There is no backslash, which SeaweedFS stores as a slash.
ODD_NAMES = ["a b", "a+b", "a%20b", "100%", "k=v/x", "a&b<c>", "q?x#y", "it's \"so\"", "é/日本語/🙂", "a*[b]", "~(!),;:@$",
             " lead", "tab\there"]


@pytest.fixture(params=["minio", "seaweedfs", "folder"])
def place(request, tmp_path):
    """A tool, and the URL of an empty folder."""
    store = None if request.param == "folder" else request.getfixturevalue(request.param)
    with ObjectTool(store.environment if store else {}) as tool:
        yield tool, f"{store.bucket()}/p=1 +%" if store else f"file://{tmp_path}/p=1 +%"


def test_names_with_any_characters(place):
    tool, folder = place
    for name in ODD_NAMES:
        tool("write", f"{folder}/{name}", name)
    listed = tool("walk", folder)["objects"]
    assert [entry["url"] for entry in listed] == sorted(f"{folder}/{name}" for name in ODD_NAMES)
    for entry in listed:
        content = entry["url"].removeprefix(f"{folder}/").encode()
        assert tool.read(entry["url"]) == content
        assert tool.range(entry["url"], 1, 2, entry["etag"]) == content[1:3]
        found = tool("stat", entry["url"])
        assert (found["size"], found["etag"]) == (len(content), entry["etag"])
        assert abs(found["modified"] - entry["modified"]) < 2e6 < entry["modified"]
    assert tool("list", folder)["folders"] == [f"{folder}/k=v", f"{folder}/é"]
    assert tool.urls(folder, "q?x#y") == [f"{folder}/{name}" for name in sorted(ODD_NAMES) if name > "q?x#y"]
    assert tool.urls(f"{folder}/a") == []


def test_missing_empty_replaced_and_too_large(place):
    tool, folder = place
    url = f"{folder}/x"
    for call in (lambda: tool.read(url), lambda: tool("stat", url), lambda: tool.range(url, 0, 1)):
        with pytest.raises(ObjectError, match="does not exist.*58P01"):
            call()
    tool("remove", url)
    tool("create", url, "")
    assert tool.read(url) == b""
    tool("write", url, "first")
    tool("create", url, "first")
    with pytest.raises(ObjectError, match="58P02"):
        tool("create", url, "other")
    with pytest.raises(ObjectError, match="larger than"):
        tool.read(url, limit=4)
    assert tool.read(url, limit=5) == b"first"
    for offset in (3, 30):
        with pytest.raises(ObjectError, match="shorter"):
            tool.range(url, offset, 5)
    etag = tool("stat", url)["etag"]
    tool("write", url, "later")
    with pytest.raises(ObjectError, match="was replaced") as failure:
        tool.range(url, 0, 5, etag)
    assert failure.value.stale
    tool("remove", url)
    assert tool.urls(folder) == []


@pytest.fixture(scope="module")
def large(tmp_path_factory):
    path = tmp_path_factory.mktemp("large") / "file"
    path.write_bytes(random.Random(1).randbytes(17 << 20))
    return path


def test_a_large_upload(place, large):
    tool, folder = place
    assert tool("upload", f"{folder}/large", large)["size"] == large.stat().st_size
    assert tool.read(f"{folder}/large") == large.read_bytes()


@pytest.mark.sanitize
def test_an_upload_survives_faults_or_leaves_nothing(minio, proxy, large):
    bucket = minio.bucket()
    with ObjectTool(proxy.environment, AWS_MAX_ATTEMPTS=3) as tool:
        late_failure = Reply(200, b"  " + refusal(200, "InternalError").body)
        left = proxy.fail_next(None, "reset", "throttle", None, None, late_failure, "reset")
        tool("upload", f"{bucket}/a", large)
        assert not left and minio.get(f"{bucket}/a") == large.read_bytes()

        proxy.fault = lambda request: "error" if "partNumber=2" in request.path else None
        with pytest.raises(ObjectError, match="cannot write .*/b: the store answered 500"):
            tool("upload", f"{bucket}/b", large)
        assert minio.urls(bucket) == [f"{bucket}/a"]
        assert b"<Upload>" not in minio.call("GET", bucket, {"uploads": "", "prefix": "b"})

        proxy.fail_next("reset")
        tool("create", f"{bucket}/c", "its reply was lost")


def test_a_listing_of_several_pages(store):
    bucket = store.bucket()
    urls = sorted(f"{bucket}/t/d={n % 3}/{n} +.csv" for n in range(1010))
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda url: store.put(url, ""), [*urls, f"{bucket}/t/marker/", f"{bucket}/t2"]))
    with ObjectTool(store.environment) as tool:
        assert tool.urls(f"{bucket}/t") == urls
        with pytest.raises(ObjectError, match="NoSuchBucket"):
            tool.urls(f"{bucket}x/t")


def edit(pattern, replacement):
    return lambda reply: Reply(reply.status, re.sub(pattern, replacement, reply.body), reply.headers)


@pytest.mark.parametrize("fault, message", [
    ("throttle", "503 SlowDown"), ("denied", "403 AccessDenied"), ("cut", "tried 2 times"), ("short", "not the XML"),
    (Reply(200, b"<html>Please log in</html>"), "not a listing"), (Reply(200), "not the XML"),
    (edit(b"<IsTruncated>false", b"<IsTruncated>true"), "cut short"),
    (edit(b"<IsTruncated>false", b"<NextContinuationToken>eA==</NextContinuationToken><IsTruncated>true"),
     "cannot list"),
    (edit(b"<Key>t/", b"<Key>u/"), "not asked for"), (edit(b"<Size>", b"<Size>-"), "no size"),
])
@pytest.mark.sanitize
def test_a_listing_that_fails_is_never_a_shorter_one(minio, proxy, fault, message):
    bucket = minio.bucket()
    minio.put(f"{bucket}/t/a", "a")
    proxy.fault = lambda _: fault
    with ObjectTool(proxy.environment, AWS_MAX_ATTEMPTS=2) as tool, pytest.raises(ObjectError, match=message):
        tool.urls(f"{bucket}/t")


@pytest.mark.parametrize("fault", ["throttle", "error", "reset", "cut", "short", "stall",
                                   refusal(400, "RequestTimeout")])
def test_a_read_is_retried_and_then_fails_clearly(minio, proxy, fault):
    url, content = f"{minio.bucket()}/x", random.Random(2).randbytes(100_000)
    minio.put(url, content)
    with ObjectTool(proxy.environment, AWS_MAX_ATTEMPTS=2, SKEIN_HTTP_TIMEOUT=0.9 if fault == "stall" else 60) as tool:
        left = proxy.fail_next(fault, None, fault)
        assert tool.read(url) == content
        assert tool.range(url, 10, 5000) == content[10:5010]
        assert not left
        proxy.fault = lambda _: fault
        with pytest.raises(ObjectError, match=f"cannot read {url}: .*58030"):
            tool.read(url)


def test_a_server_that_ignores_the_pin_or_the_range(minio, proxy):
    url = f"{minio.bucket()}/x"
    minio.put(url, "0123456789")
    with ObjectTool(proxy.environment, AWS_MAX_ATTEMPTS=1) as tool:
        proxy.fail_next(Reply(206, b"xy", (("ETag", '"new"'), ("Content-Range", "bytes 2-3/10"))))
        with pytest.raises(ObjectError, match="was replaced"):
            tool.range(url, 2, 2, "old")
        for reply in (Reply(200, b"01"), Reply(206, b"01", (("Content-Range", "bytes 0-1/10"),))):
            proxy.fail_next(reply)
            with pytest.raises(ObjectError, match="not the range"):
                tool.range(url, 2, 2)


def test_a_bucket_as_a_host(minio, proxy):
    bucket = minio.bucket()
    endpoint = f"http://localhost:{proxy.server_port}/"
    with ObjectTool(proxy.environment, AWS_ENDPOINT_URL_S3=endpoint, SKEIN_S3_ADDRESSING="virtual") as tool:
        tool("write", f"{bucket}/a b", "x")
        assert tool.urls(bucket) == minio.urls(bucket) == [f"{bucket}/a b"]
    assert {request.headers["Host"] for request in proxy.requests} == {f"{bucket[5:]}.localhost:{proxy.server_port}"}


def test_tls_is_verified_and_the_region_is_learnt():
    with Minio(tls=True, region="eu-west-3") as server:
        url = f"{server.bucket()}/x"
        server.put(url, "x")
        with ObjectTool(server.environment) as tool, pytest.raises(ObjectError, match="certificate"):
            tool.read(url)
        trusting = {**server.environment, "AWS_CA_BUNDLE": str(server.certificate)}
        with ObjectTool(trusting, AWS_ENDPOINT_URL=f"https://localhost:{server.port}") as tool:
            with pytest.raises(ObjectError, match="host name"):
                tool.read(url)
        with ObjectTool(trusting, AWS_REGION="us-west-2") as tool:
            assert tool.read(url) == b"x"


def test_errors_hold_no_secret(minio, proxy):
    proxy.fault = lambda _: refusal(403, "SignatureDoesNotMatch", f"{ACCESS_KEY} {SECRET_KEY} {'t0ken' * 300}")
    with ObjectTool(proxy.environment, AWS_SESSION_TOKEN="t0ken" * 300) as tool:
        for url in ("s3://bucket/x", f"s3://{ACCESS_KEY}:{SECRET_KEY}@bucket/x", f"https://a:{SECRET_KEY}@host/x"):
            with pytest.raises(ObjectError) as failure:
                tool.read(url)
            assert not re.search(f"{ACCESS_KEY}|{SECRET_KEY}|t0ken", str(failure.value))

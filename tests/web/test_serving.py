import http.client
import select
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from starlette.testclient import TestClient

import featcomb_app
from featcomb_app.web.guard import Guard, json_response
from featcomb_app.web.serving import MOST_BODIES
from tests.browser import find
from tests.command import error_of, featcomb_json
from tests.running import client_of, until


@pytest.fixture(scope="module")
def served(model_path, tmp_path_factory):
    return shutil.copy(model_path, tmp_path_factory.mktemp("served") / "live.model")


@pytest.fixture(scope="module")
def client(served):
    with client_of("serve", served, "--max-body", 1) as client:
        yield client


@pytest.fixture(scope="module")
def images(test_folder):
    return sorted(test_folder.rglob("*.png"))[::5]


def announce(client, length):
    """Sends a request's headers, and none of its body."""
    connection = http.client.HTTPConnection(client.address.host, client.address.port, timeout=60)
    connection.request("POST", "/classify", headers={"Content-Length": str(length)})
    return closing(connection)


def test_answers_are_those_of_classify(client, model_path, images):
    printed = featcomb_json("classify", model_path, *images, "--top", 2, "--explain", "--min-confidence", 1)
    files = [("image", (str(image), image.read_bytes())) for image in images]
    assert client.post("/classify?top=2&explain=true&min_confidence=1", files=files).json() == printed
    (alone,) = featcomb_json("classify", model_path, images[0])
    assert client.post("/classify", content=images[0].read_bytes()).json() == [alone | {"path": "-"}]
    assert set(alone) <= set(
        client.get("/openapi.json").json()["components"]["schemas"]["Prediction"]["properties"]
    )


def test_bad_requests_get_their_cause(client, images):
    whole, form = images[0].read_bytes(), {"Content-Type": "multipart/form-data; boundary=x"}
    for status, cause, request in [
        (422, "empty", {"content": b""}),
        (422, "truncated", {"content": whole[:200]}),
        (422, "not a", {"content": str(images[0])}),
        (422, "top", {"content": whole, "params": {"top": 0}}),
        (422, "min_confidence", {"content": whole, "params": {"min_confidence": "nan"}}),
        (400, "no file", {"files": {"path": (None, str(images[0]))}}),
        (400, "form", {"content": b"nonsense", "headers": form}),
        (413, "1 MB", {"content": iter([bytes(2**19)] * 3)}),
    ]:
        response = client.post("/classify", **request)
        assert (response.status_code, cause in response.json()["detail"]) == (status, True), cause
    mixed = client.post("/classify", files=[("a", ("a", whole)), ("a", ("b", b"text"))]).json()
    assert [row["status"] == "error" for row in mixed] == [False, True]


def test_a_large_body_and_overload_are_refused_unread(client, images):
    def status():
        return client.post("/classify", content=images[0].read_bytes()).status_code

    with announce(client, 2**20 + 1) as connection:
        assert connection.getresponse().status == 413
    with ExitStack() as slow_clients:
        waiting = [slow_clients.enter_context(announce(client, 2**20)).sock for _ in range(MOST_BODIES + 1)]
        assert b" 503 " in select.select(waiting, [], [], 60)[0][0].recv(99)
        assert status() == 503
        assert client.get("/health").status_code == 200
    until(lambda: status() == 200)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Origin": "https://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
        ({"Host": "localhost:9", "Origin": "http://localhost:9"}, 200),
    ],
)
def test_other_sites_are_refused(client, headers, status):
    assert client.get("/health", headers=headers).status_code == status


def test_a_public_server_takes_its_token_and_its_own_names():
    client = TestClient(Guard(json_response("in"), token="secret", names=["Camera"], is_public=True))
    asked = [("camera", "secret"), ("192.0.2.1:80", "secret"), ("camera", "é"), ("other.example", "secret")]
    answers = [client.get("/", headers={"Host": host}, params={"token": token}) for host, token in asked]
    assert [answer.status_code for answer in answers] == [200, 200, 401, 403]


def test_a_busy_port_is_named(client, model_path):
    assert "is in use" in error_of("serve", model_path, "--port", client.address.port)


def test_the_page_classifies_a_chosen_file(client, browser, images):
    browser.get(str(client.address))
    find(browser, "#files")[0].send_keys(str(images[0]))
    assert until(lambda: find(browser, ".card h2"))[0].text == images[0].parent.name
    assert browser.get_log("browser") == []


def test_a_replaced_model_is_taken_up_and_a_bad_one_is_not(client, served, train_folder, images, tmp_path):
    shutil.copytree(train_folder, tmp_path / "renamed")
    (tmp_path / "renamed/blobs").rename(tmp_path / "renamed/spots")
    other = featcomb_app.train(tmp_path / "renamed", preset="fast")

    def ask_until(label):
        def answer():
            return client.post("/classify", content=images[0].read_bytes()).raise_for_status().json()[0]

        return until(lambda: answer()["label"] == label)

    with ThreadPoolExecutor(6) as clients:
        asking = clients.map(ask_until, ["spots"] * 6)
        other.save(served)
        assert all(asking)
    served.write_bytes(served.read_bytes()[:5000])
    assert "spots" in until(lambda: (health := client.get("/health").json())["problem"] and health)["classes"]
    assert ask_until("spots")


def test_other_commands_do_not_import_the_server():
    code = "import sys, featcomb_app.cli.main; assert not {'fastapi', 'uvicorn'} & {*sys.modules}"
    subprocess.run([sys.executable, "-c", code], check=True)

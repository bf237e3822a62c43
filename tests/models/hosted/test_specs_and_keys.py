"""Building adapters, and where keys may and may not go."""

import base64
import logging
import subprocess
import sys

import pytest
from support.hosted import KEY_VARIABLES, MODELS, ask, every_provider, model_at, numbered, request
from support.servers import error

from scriptgap.errors import InputError, RunStopped
from scriptgap.models.hosted import chat_completions
from scriptgap.models.hosted.chat_completions import OPENAI
from scriptgap.models.hosted.endpoint import NO_KEY, find_endpoint
from scriptgap.models.protocol import ModelSpec
from scriptgap.models.registry import build_model
from scriptgap.models.secrets import public_url, redact


@pytest.mark.parametrize(
    ("spec", "cause"),
    [
        (ModelSpec("gpt-4o"), "openai/NAME"),
        (ModelSpec("openai/"), "names no model"),
        (ModelSpec("ollama/llava"), "--base-url"),
        (ModelSpec("http://localhost:8000/v1"), "not an address"),
        (ModelSpec("openai/m", tiling=False, plain=True), "--plain, --tiling"),
        (ModelSpec("google/m", dtype="float16"), "--dtype"),
        (ModelSpec("hf/org/m", base_url="http://localhost"), "--base-url"),
        (ModelSpec("hf/org/m", reasoning_effort="low"), "--reasoning-effort"),
        (ModelSpec("openai/m", base_url="localhost:8000"), "whole http or https address"),
        (ModelSpec("openai/m", base_url="http://localhost:port"), "whole http or https address"),
        (ModelSpec("openai/m", base_url=""), "whole http or https address"),
        (ModelSpec("openai/m", concurrency=0), "--concurrency"),
        (ModelSpec("openai/m", timeout=float("nan")), "--timeout"),
        (ModelSpec("openai/m", retries=-1), "--retries"),
        (ModelSpec("openai/m", reasoning_effort="hard"), "low, medium, high"),
    ],
)
def test_a_bad_spec_is_refused_with_its_cause(spec, cause):
    with pytest.raises(InputError, match=cause):
        build_model(spec)


def test_likelihood_is_refused_before_any_call(server):
    with pytest.raises(InputError, match="local"):
        ask(server, requests=[request(answer_by="likelihood")])
    assert not server.calls


def test_building_and_estimating_import_no_sdk_and_no_price_list():
    code = f"""
import sys
from scriptgap.models import prices, protocol, registry
for name in {MODELS}:
    assert list(registry.build_model(protocol.ModelSpec(name)).answer([])) == []
assert prices.cost_usd("openai/gpt-4o", [], custom_endpoint=True) is None
print(*{{"openai", "anthropic", "google.genai", "genai_prices", "torch"}} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_the_first_request_does_not_wait_for_what_only_the_results_need():
    slow = {"scipy.special", "polars", "pyarrow"}
    only_reports = {"jinja2", "rapidfuzz", "scriptgap.analysis", "scriptgap.authoring"}
    for module, unwanted in (("api", slow), ("running", slow | only_reports)):
        code = f"import sys, scriptgap.{module}; print(*{unwanted} & set(sys.modules))"
        assert subprocess.check_output([sys.executable, "-c", code]).strip() == b""


def test_a_missing_extra_is_named(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "anthropic", None)
    with pytest.raises(InputError, match=r"install .*\[anthropic\]"):
        ask(server, "anthropic/m")


def test_a_provider_needs_its_key():
    with pytest.raises(InputError, match="set OPENAI_API_KEY"):
        find_endpoint(OPENAI, None).key()


def test_a_key_that_cannot_be_a_header_is_refused_unseen(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first-half\nsecond-half")
    with pytest.raises(InputError, match="OPENAI_API_KEY") as caught:
        ask(server)
    assert "half" not in str(caught.value)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        (None, "provider-key"),
        ("https://eu.api.openai.com/v1", "provider-key"),
        ("http://localhost:8000/v1", "provider-key"),
        ("http://[::1]:8000/v1", "provider-key"),
        ("http://0.0.0.0:8000/v1", "provider-key"),
        ("https://gateway.example/v1", NO_KEY),
        ("https://api.openai.com.example/v1", NO_KEY),
        ("http://api.openai.com/v1", NO_KEY),
    ],
)
def test_a_providers_key_is_not_chosen_for_a_strangers_address(monkeypatch, url, key):
    monkeypatch.setenv("OPENAI_API_KEY", "provider-key")
    assert find_endpoint(OPENAI, url).key() == key


def test_a_servers_own_key_goes_to_it_and_not_to_the_provider(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "provider-key")
    monkeypatch.setenv("SCRIPTGAP_API_KEY", "server-key")
    ask(server)
    assert server.calls[0].key == "server-key"
    assert find_endpoint(OPENAI, None).key() == "provider-key"


def test_xai_never_gets_openais_credentials(server, monkeypatch):
    for variable in ("OPENAI_API_KEY", "OPENAI_ADMIN_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(variable, "for-openai")
    ask(server, "xai/m")
    assert "for-openai" not in str(server.calls[0].headers)


def test_an_address_from_the_environment_is_used_and_recorded(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    model = build_model(ModelSpec("openai/m"))
    assert model.identity == {"endpoint": server.url}
    assert [reply.text for reply in model.answer([request()])] == ["yes"]


def test_identity_holds_only_what_shapes_replies(server):
    assert build_model(ModelSpec("openai/gpt-4o")).identity == {}
    model = model_at(server, reasoning_effort="LOW", concurrency=2, timeout=9, retries=1)
    assert model.identity == {"endpoint": server.url, "reasoning_effort": "low"}


def test_a_public_url_survives_a_new_key_and_tells_endpoints_apart():
    assert public_url("https://me:pw@Host.example/v1/?api_key=a#b") == "https://host.example/v1"
    endpoints = ["/deployments/a", "/deployments/b", "/v1?model=a", "/v1?model=b", ":81/v1", "/v1"]
    assert len({public_url(f"https://host.example{end}") for end in endpoints}) == len(endpoints)


@every_provider
def test_no_key_is_shown_though_the_server_echoes_them_all(server, name, monkeypatch, caplog):
    caplog.set_level(logging.DEBUG)
    monkeypatch.setenv(KEY_VARIABLES[name.split("/")[0]], "HUSH-environment")
    url = server.origin.replace("//", "//me:HUSH%2Fpassword@") + "/HUSH-in-path/v1?k=HUSH-in-query"
    login = base64.b64encode(b"me:HUSH/password").decode()

    def echo(call):
        text = f"{call.path} {call.key} {call.headers['authorization']} HUSH/password"
        return [text, error(400, text), error(200, text), error(401, text)][int(call.text)]

    server.reply = echo
    model = model_at(server, name, base_url=url, concurrency=1, retries=0)
    answers = []
    with pytest.raises(RunStopped) as stopped:
        answers.extend(model.answer(numbered(4)))

    call = server.calls[0]
    assert call.path.startswith("/HUSH-in-path/v1/")
    assert call.path.endswith("?k=HUSH-in-query")
    assert call.headers["authorization"] == f"Basic {login}"
    assert len(answers) == 3
    shown = f"{answers} {stopped.value} {model.identity} {vars(model)} {caplog.text}"
    assert "HUSH" not in shown
    assert login not in shown


def test_a_placeholder_key_does_not_alter_replies(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "EMPTY")
    server.reply = lambda call: "EMPTY"
    assert ask(server)[0].text == "EMPTY"


def test_keys_that_nobody_declared_are_known_by_their_shape():
    text = "Bad key sk-proj-ab****yz for https://a:b@host.example/v1?key=abc, Bearer 0123456789"
    assert redact(text) == "Bad key *** for https://***@host.example/v1?key=*** Bearer ***"


@pytest.mark.parametrize("official", [True, False])
def test_a_live_call_has_the_headers_that_openais_sdk_would_send(server, monkeypatch, official):
    import openai

    monkeypatch.setenv("OPENAI_API_KEY", "sk-0123456789")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a:b\nno header\n X-Route :eu ")
    monkeypatch.setattr(chat_completions, "_is_openai", lambda endpoint: official)
    ask(server)
    with openai.OpenAI(base_url=server.url) as client:
        client.chat.completions.create(model="m", messages=[{"role": "user", "content": "?"}])

    ours, theirs = (
        {name: value for name, value in call.headers.items() if "stainless" not in name}
        | {"user-agent": "", "content-length": "", "path": call.path}
        for call in (server.calls[0], server.calls[-1])
    )
    if not official:
        # Another server is never told of the user's account.
        del theirs["openai-organization"], theirs["openai-project"]
    assert ours == theirs
    assert ours["x-team"] == "a:b"

"""Checks a stand-in's exchanges against the vendors' own SDKs.

Each line of input is one exchange. The SDK makes the same call to a server here, which gives the same reply. The SDK
must send what Moonhand sent, and must accept the reply. Each line of output is null, or what was wrong.
"""

import http.server
import json
import sys
import threading
import traceback
import warnings

import rules

KEY_HEADERS = ["authorization", "x-api-key", "x-goog-api-key"]


def anthropic(url, key, request):
    import anthropic as sdk
    from anthropic.types.message_create_params import MessageCreateParamsNonStreaming

    body = request["body"]
    assert rules.fits(body, MessageCreateParamsNonStreaming)
    assert request["headers"]["anthropic-version"] == "2023-06-01"
    assert not body.keys() & {"temperature", "top_p", "top_k", "tool_choice"}
    blocks = [block for message in body["messages"] for block in message["content"]]
    assert all(block["text"].strip() for block in blocks if block["type"] == "text")
    assert sum("cache_control" in block for block in [*body.get("system", []), *blocks]) <= 4
    rules.check_turns(body["messages"])
    if "output_config" in body:
        rules.check_anthropic_schema(body["output_config"]["format"]["schema"])
    client = sdk.Anthropic(base_url=url, api_key=key, max_retries=0, timeout=60, _strict_response_validation=True)
    return lambda: client.messages.create(**body), sdk.APIStatusError


def openai_client(url, key):
    import openai as sdk

    client = sdk.OpenAI(base_url=f"{url}/v1", api_key=key, max_retries=0, _strict_response_validation=True)
    return client, sdk.APIStatusError


def openai(url, key, request):
    from openai.types.responses.response_create_params import ResponseCreateParamsNonStreaming

    body = request["body"]
    assert rules.fits(body, ResponseCreateParamsNonStreaming)
    assert body["store"] is False and not body.keys() & {"temperature", "reasoning"}
    wanted = body["text"]["format"]
    if wanted["type"] == "json_schema":
        rules.check_openai_schema(wanted["schema"])
    if wanted["type"] == "json_object":
        assert "JSON" in json.dumps(body["input"])
    client, error = openai_client(url, key)
    return lambda: client.responses.create(**body), error


def check_chat(body):
    rules.check_turns(body["messages"])
    if wanted := body.get("response_format", {}).get("json_schema"):
        rules.check_openai_schema(wanted["schema"])


def compatible(url, key, request):
    from openai.types.chat.completion_create_params import CompletionCreateParamsNonStreaming

    body = request["body"]
    assert rules.fits(body, CompletionCreateParamsNonStreaming)
    check_chat(body)
    client, error = openai_client(url, key)
    return lambda: client.chat.completions.create(**body), error


def openrouter(url, key, request):
    import openrouter as sdk
    from openrouter.errors import OpenRouterError

    body = request["body"]
    assert body["provider"]["require_parameters"] is True
    check_chat(body)
    client = sdk.OpenRouter(server_url=f"{url}/api/v1", api_key=key, retry_config=None)
    return lambda: client.chat.send(**body), OpenRouterError


def gemini(url, key, request):
    from google import genai

    body = request["body"]
    rules.check_turns(body["contents"])
    config = {**body["generationConfig"], "automaticFunctionCalling": {"disable": True}}
    if "systemInstruction" in body:
        config["systemInstruction"] = body["systemInstruction"]
    if "responseJsonSchema" in config:
        rules.check_gemini_schema(config["responseJsonSchema"])
    model = request["path"].split("/")[-1].split(":")[0]
    options = {"base_url": url, "api_version": "v1beta", "retry_options": {"attempts": 1}}
    client = genai.Client(api_key=key, http_options=options)

    def call():
        client.models.generate_content(model=model, contents=body["contents"], config=config)
        # The client drops fields that it does not know; the type itself refuses them.
        genai.types.GenerateContentResponse.model_validate(server.reply["body"])

    return call, genai.errors.APIError


class Replay(http.server.BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["content-length"])))
        server.sent = {"path": self.path, "headers": self.headers, "body": body}
        text = json.dumps(server.reply["body"]).encode()
        self.send_response(server.reply["status"])
        self.send_header("content-type", "application/json")
        self.send_header("content-length", str(len(text)))
        self.end_headers()
        self.wfile.write(text)

    def log_message(self, *_):
        pass


def key_in(headers):
    return next(((name, headers[name]) for name in KEY_HEADERS if name in headers), None)


def check(vendor, request, reply):
    server.reply, server.sent = reply, None
    our_key = key_in(request["headers"])
    key = our_key[1].removeprefix("Bearer ") if our_key else "none"
    call, refusal = VENDORS[vendor](f"http://127.0.0.1:{server.server_port}/{vendor}", key, request)
    try:
        call()
        assert reply["status"] == 200
    except refusal as error:
        assert reply["status"] != 200 and "Validation" not in type(error).__name__, error

    sent = server.sent
    assert sent["path"] == request["path"], sent["path"]
    # Anthropic's SDK has moved to a bearer token; `x-api-key` belongs with the API version that Moonhand names.
    expected_key = ("x-api-key", key) if vendor == "anthropic" else key_in(sent["headers"])
    assert our_key in (None, expected_key), expected_key
    if vendor == "openrouter":
        assert sent["body"].pop("stream") is False
    assert sent["body"] == request["body"], f"the SDK sends {sent['body']}"


VENDORS = {vendor.__name__: vendor for vendor in [anthropic, openai, compatible, openrouter, gemini]}
warnings.filterwarnings("error", message=".* is not a valid ")
server = http.server.HTTPServer(("127.0.0.1", 0), Replay)
threading.Thread(target=server.serve_forever, daemon=True).start()
for line in sys.stdin:
    try:
        fault = check(**json.loads(line))
    except Exception:
        fault = traceback.format_exc()
    print(json.dumps(fault), flush=True)

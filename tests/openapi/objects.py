"""Real objects on the server, for the parameters of generated requests."""

import os

import requests

PLACE = "/v1beta1/projects/p/locations/l"
ASKING = {"hostFunctions": ["crm.find"]}

session = requests.Session()
session.headers["Authorization"] = f"Bearer {os.environ['MANTLET_TOKEN']}"


def send(method, path, body=None):
    response = session.request(method, os.environ["MANTLET_URL"] + path, json=body, timeout=120)
    response.raise_for_status()
    return response


def post(path, body=None):
    return send("POST", path, body).json()


def listed(path):
    return send("GET", path).json()["items"]


def last_step(name):
    return name.rsplit("/", 1)[1]


def run():
    return {"id": post("/v1/runs", {"source": "await crm.find(1)", **ASKING})["id"]}


def approval():
    waiting = post("/v1/runs", {"source": "await shop.refund({amount: 5})"})
    return {"id": waiting["interruptions"][0]["payload"]["approvalId"]}


def unknown_outcome():
    """A pending one, for as long as there is any."""
    for item in listed("/v1/approvals?pageSize=1000"):
        if item["kind"] == "unknownOutcome":
            return {"id": item["id"]}
    return approval()


def decision():
    action = {"server": {"id": "shop"}, "tool": {"name": "look"}, "arguments": {"amount": 1}}
    return {"id": post("/v1/decisions?commit=true", action)["id"]}


def token():
    return {"id": post("/v1/tokens", {"role": "agent"})["id"]}


def delivery():
    return {"id": listed("/v1/webhooks/deliveries?pageSize=1")[0]["id"]}


def sandbox():
    return {"id": post("/v1/sandboxes", {"language": "javascript"})["id"]}


def python_sandbox():
    return {"id": post("/v1/sandboxes")["id"]}


def file():
    found = sandbox()
    send("PUT", f"/v1/sandboxes/{found['id']}/files/a.json", [])
    return {**found, "path": "a.json"}


def execution():
    found = sandbox()
    post(f"/v1/sandboxes/{found['id']}/executions", {"code": "await crm.find(1)", **ASKING})
    return {**found, "n": "1"}


def snapshot():
    return {"id": post(f"/v1/sandboxes/{sandbox()['id']}/snapshots")["id"]}


def place():
    return {"project": "p", "location": "l"}


def engine():
    operation = post(f"{PLACE}/reasoningEngines")
    name = operation["response"]["name"]
    return {**place(), "engine": last_step(name), "operation": last_step(operation["name"])}


def environment():
    found = engine()
    made = post(f"{PLACE}/reasoningEngines/{found['engine']}/sandboxEnvironments")
    return {**found, "sandbox": last_step(made["response"]["name"])}


def environment_snapshot():
    found = environment()
    path = f"{PLACE}/reasoningEngines/{found['engine']}/sandboxEnvironments/{found['sandbox']}"
    return {**found, "snapshot": last_step(post(f"{path}:snapshot")["response"]["name"])}


def mcp_session():
    terms = {"protocolVersion": "2025-11-25", "capabilities": {}}
    message = {"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": terms}
    return {"Mcp-Session-Id": send("POST", "/mcp", message).headers["Mcp-Session-Id"]}


# The first whose text is in an operation's path makes its objects.
MAKERS = {
    "/runs/{id}": run,
    "/resolve": unknown_outcome,
    "/approvals/{id}": approval,
    "/decisions/{id}": decision,
    "/tokens/{id}": token,
    "/deliveries/{id}": delivery,
    "/snapshots/{id}": snapshot,
    "{path}": file,
    "{n}": execution,
    "/executions": python_sandbox,
    "/sandboxes/{id}": sandbox,
    "{snapshot}": environment_snapshot,
    "{sandbox}": environment,
    "{engine}": engine,
    "{project}": place,
    "/mcp": mcp_session,
}


def make_for(path):
    makers = (make for text, make in MAKERS.items() if text in path)
    return next(makers, dict)()

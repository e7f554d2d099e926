"""The client of a Mantlet server, on the standard library alone.

    client.request(Request("GET", route("runs", run_id)))
    await client.request_async(Request("POST", "/v1/runs", body=body, on_event=listener))

Whatever takes several requests is written once, as a coroutine that is given an `Io` and calls
`client.send(io, request)`. See `io.py`.
"""

from mantlet._http.client import Client, client_for, default_client
from mantlet._http.io import ASYNCIO, BLOCKING, Io, finish
from mantlet._http.request import Request, Upload, route

__all__ = [
    "ASYNCIO",
    "BLOCKING",
    "Client",
    "Io",
    "Request",
    "Upload",
    "client_for",
    "default_client",
    "finish",
    "route",
]

"""The gate for an application's own functions.

`guard.py` and `mantlet/aio/guard.py` are the two faces of `base.py`. Behind it is a `Gate`: this
process's (`local.py`) or a server's (`remote.py`).
"""

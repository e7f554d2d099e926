"""JavaScript and TypeScript programs, each in a jail of its own.

`runner.py` and `mantlet/aio/runs.py` are the two faces of `base.py`, which hands a run to
`local.py` or `remote.py`.
"""

# Every replica's configuration. Add your tools, and a policy: without one, every call is allowed.
store: postgresql://mantlet@postgres/mantlet
snapshots: s3://mantlet/snapshots

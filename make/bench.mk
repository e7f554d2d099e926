# The benchmarks of docs/benchmarks.md.

.PHONY: bench bench-sandboxes bench-mcp bench-durable bench-waiting bench-replicas

bench: build bench-sandboxes bench-mcp bench-durable bench-waiting bench-replicas
	@echo
	node bench/main.ts
	@echo
	node bench/gate/main.ts
	@echo
	node bench/webhooks/main.ts

bench-sandboxes: build $(VENVS)/jupyter/.ready
	PYTHONPATH=sdk/python $(VENVS)/jupyter/bin/python bench/sandboxes/main.py $(TOPICS)

bench-mcp: build
	@echo
	node bench/mcp/main.ts $(TOPICS)

# /tmp may be in memory, where a sync costs nothing.
ON_DISK = TMPDIR=$(CURDIR)/build

bench-durable: build $(VENVS)/dbos/.ready $(RUNTIMES)/strace $(RUNTIMES)/postgresql
	@echo
	$(ON_DISK) PYTHONPATH=sdk/python:bench/sandboxes tests/support/with-postgres \
	  $(VENVS)/dbos/bin/python bench/durable/compare.py $(TOPICS)

bench-waiting: build $(RUNTIMES)/postgresql
	$(ON_DISK) node bench/waiting/main.ts $(TOPICS)

bench-replicas: build $(RUNTIMES)/postgresql $(RUNTIMES)/seaweedfs
	$(ON_DISK) node bench/replicas/main.ts $(TOPICS)

# The agents of examples/. Each has a README.

.PHONY: demo-support demo-analysis demo-coding

demo-support: build
	@examples/support-agent/run.sh

demo-analysis: build $(VENVS)/analyst/.ready
	@PYTHONPATH=sdk/python $(VENVS)/analyst/bin/python examples/data-analyst/main.py --out build

demo-coding: build
	@node examples/coding-agent/main.ts --no-gateway
	@echo
	@node examples/coding-agent/main.ts

# A real server under generated requests, and under a long load. docs/soak-test.md describes both.

.PHONY: soak-test

test-openapi: build $(VENVS)/schemathesis/.ready
	$(NODE_TEST) 'tests/openapi/*.test.mjs'

test-soak: build
	$(NODE_TEST) 'tests/soak/*.test.mjs'

soak-test: build
	MINUTES=$(or $(MINUTES),30) node --test-reporter=spec tests/soak/long.mjs

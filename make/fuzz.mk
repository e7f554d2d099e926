# The libFuzzer targets. docs/fuzzing.md describes them.

.PHONY: fuzz

TARGETS ?= $(notdir $(wildcard tests/fuzz/corpus/*))
# Bash has a variable of this name, so the environment's does not count.
SECONDS := 600
FUZZERS = $(addsuffix _fuzzer,$(TARGETS))
# Parsers allocate all the time, and ASan records a stack at each allocation.
FUZZ_ENVIRONMENT = ASAN_SYMBOLIZER_PATH=$(CLANG)/bin/llvm-symbolizer UBSAN_OPTIONS=print_stacktrace=1 \
  ASAN_OPTIONS=malloc_context_size=5:quarantine_size_mb=32

test-fuzz: build/sanitized/build.ninja
	$(BUILD) build/sanitized -j $(JOBS) --target $(FUZZERS)
	@for target in $(TARGETS); do \
	  $(FUZZ_ENVIRONMENT) build/sanitized/tests/$${target}_fuzzer -timeout=60 tests/fuzz/corpus/$$target/* \
	    2> build/sanitized/fuzz.log || { cat build/sanitized/fuzz.log; exit 1; }; \
	  echo "$$target: $$(grep -c ^Executed build/sanitized/fuzz.log) inputs passed"; \
	done

# Stretched inputs cover other code than they do as they are, so they grow a corpus of their own.
GROWN = build/fuzz/corpus$(if $(STRETCH),-stretched)

fuzz: build/fuzz/build.ninja
	$(BUILD) build/fuzz -j $(JOBS) --target $(FUZZERS)
	@mkdir -p build/fuzz/findings $(addprefix $(GROWN)/,$(TARGETS)); status=0; \
	for target in $(TARGETS); do \
	  log=build/fuzz/$$target.log; \
	  $(FUZZ_ENVIRONMENT) $(if $(STRETCH),MANTLET_FUZZ_STRETCH=$(STRETCH)) build/fuzz/tests/$${target}_fuzzer \
	    -max_total_time=$(SECONDS) -timeout=20 -max_len=4096 -dict=tests/fuzz/dictionaries/$$target \
	    -artifact_prefix=build/fuzz/findings/$$target- $(GROWN)/$$target tests/fuzz/corpus/$$target \
	    2> $$log || { tail -n 60 $$log; status=1; }; \
	  echo "$$target: $$(grep '^#[0-9]' $$log | tail -n 1)"; \
	done; exit $$status

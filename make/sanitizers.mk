# The builds under sanitizers. They use Clang, which has libFuzzer.

.PHONY: test-threads

CLANG := $(RUNTIMES)/clang
# SWC is bounds-checked WebAssembly and slow to compile, so they borrow the release's.
CONFIGURE_CLANG := $(CONFIGURE) -DCMAKE_UNITY_BUILD=ON \
  -DMANTLET_PREBUILT_SWC=$(CURDIR)/build/release/src/guest/js/typescript \
  -DCMAKE_C_COMPILER=$(CLANG)/bin/clang -DCMAKE_CXX_COMPILER=$(CLANG)/bin/clang++ -DCMAKE_LINKER_TYPE=LLD

build/sanitized/build.ninja: | build/release/build.ninja $(CLANG)
	$(CONFIGURE_CLANG) -B $(@D) -DMANTLET_SANITIZE=address,undefined

build/fuzz/build.ninja: | build/release/build.ninja $(CLANG)
	$(CONFIGURE_CLANG) -B $(@D) -DMANTLET_SANITIZE=address,undefined,fuzzer-no-link -DCMAKE_CXX_FLAGS=-O1

build/threads/build.ninja: | build/release/build.ninja $(CLANG)
	$(CONFIGURE_CLANG) -B $(@D) -DMANTLET_SANITIZE=thread -DCMAKE_CXX_FLAGS=-O1

test-sanitized: build build/sanitized/build.ninja $(RUNTIMES)/postgresql
	$(BUILD) build/sanitized -j $(JOBS) --target tests
	$(CTEST) build/sanitized

# The program finds its helpers beside it. Those run in jails, so it is given the release's.
test-threads: PROGRAM = build/threads/program
test-threads: REPORTS = $(CURDIR)/build/threads/reports
test-threads: export TSAN_OPTIONS = log_path=$(REPORTS)/process suppressions=$(CURDIR)/tests/support/tsan.supp
test-threads: export MANTLET_TEST_BUILD = threads/program
test-threads: build build/threads/build.ninja $(RUNTIMES)/postgresql
	$(BUILD) build/threads -j $(JOBS) --target tests mantlet_program
	rm -rf $(PROGRAM) $(REPORTS) && mkdir $(REPORTS)
	install -D build/threads/bin/mantlet $(PROGRAM)/bin/mantlet
	cp -r --link build/release/lib $(PROGRAM)/lib
	$(CTEST) build/threads
	$(NODE_TEST) 'tests/server/**/*.test.mjs'
	$(MAKE) test-mcp test-cluster
	@! grep --recursive . $(REPORTS)

# The builds under sanitizers.

test-sanitized: build build/sanitized/build.ninja $(RUNTIMES)/postgresql
	$(BUILD) build/sanitized -j $(JOBS) --target tests
	$(CTEST) build/sanitized

# SWC is bounds-checked WebAssembly and slow to compile, so this build borrows the other's.
build/sanitized/build.ninja: | build/release/build.ninja
	$(CONFIGURE) -B build/sanitized -DMANTLET_SANITIZE=ON -DCMAKE_CXX_FLAGS=-g1 \
	  -DMANTLET_PREBUILT_SWC=$(CURDIR)/build/release/src/guest/js/typescript \
	  -DCMAKE_C_COMPILER=x86_64-conda-linux-gnu-gcc -DCMAKE_CXX_COMPILER=$(COMPILER)

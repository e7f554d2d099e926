# The packages that users install, and their tests.

.PHONY: dist test-package

dist: VERSION = $(shell sed -n 's/.*"version": "\(.*\)".*/\1/p' sdk/node/package.json)
dist: BINARIES = mantlet-$(VERSION)-linux-x64
dist: NPM_NATIVE = build/dist/npm/native/linux-x64
dist: PATCHELF = $(RUNTIMES)/patchelf/bin/patchelf
dist: OWN_SQLITE = libsqlite3-mantlet.so
dist: WHEEL = build/dist/wheel
dist: BUILD_WHEEL = cd $(WHEEL) && $(VENVS)/wheels/bin/hatchling build --target wheel --directory
dist: build $(VENVS)/wheels/.ready | $(addprefix $(RUNTIMES)/,python3.10 python3.11 patchelf)
	$(BUILD) build/release -j $(JOBS) --target mantlet_python310 mantlet_python311
	rm -rf dist build/dist
	mkdir -p dist $(NPM_NATIVE)/lib
	cmake --install build/release --prefix build/dist/$(BINARIES) > /dev/null
	cp -r sdk/node/{package.json,bin,dist} README.md LICENSE THIRD_PARTY_NOTICES.md build/dist/npm
	cp -r build/dist/$(BINARIES)/bin sdk/node/native/linux-x64/mantlet.node $(NPM_NATIVE)
	cp -r build/dist/$(BINARIES)/lib/mantlet $(NPM_NATIVE)/lib
	cd build/dist/npm && npm pack --silent --pack-destination ../../../dist
	tar -C build/dist --owner=0 --group=0 -czf dist/$(BINARIES).tar.gz $(BINARIES)
	@# The pure wheel is the sources alone. The native one adds the modules and the program.
	mkdir $(WHEEL)
	tar -C sdk/python -c --exclude=_native --exclude='*.so' --exclude=__pycache__ mantlet pyproject.toml \
	  | tar -C $(WHEEL) -x
	cp README.md LICENSE THIRD_PARTY_NOTICES.md $(WHEEL)
	$(BUILD_WHEEL) $(CURDIR)/dist
	cp sdk/python/mantlet/_core.abi3.so build/release/sdk/python/binding/_core.*.so $(WHEEL)/mantlet
	mkdir -p $(WHEEL)/mantlet/_native/lib
	cp -r build/dist/$(BINARIES)/bin $(WHEEL)/mantlet/_native
	cp -r build/dist/$(BINARIES)/lib/mantlet $(WHEEL)/mantlet/_native/lib
	@# Python's sqlite3 loads a library of the same name, which may be too old for the store.
	$(PATCHELF) --set-soname $(OWN_SQLITE) --output $(WHEEL)/mantlet/_native/lib/mantlet/$(OWN_SQLITE) \
	  build/release/lib/mantlet/libsqlite3.so.0
	$(PATCHELF) --replace-needed libsqlite3.so.0 $(OWN_SQLITE) $(WHEEL)/mantlet/_core.*.so
	$(BUILD_WHEEL) ..
	$(VENVS)/wheels/bin/wheel tags --remove --python-tag cp310 --abi-tag abi3 \
	  --platform-tag manylinux_2_28_x86_64 build/dist/*.whl
	mv build/dist/*.whl dist

test-package: dist $(RUNTIMES)/node20 $(RUNTIMES)/node22 $(RUNTIMES)/bun
	$(NODE_TEST) 'tests/package/*.test.mjs'
	pytest --quiet tests/sdk/wheels

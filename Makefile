# The one prerequisite is micromamba, mamba or conda. Everything else lands inside this folder.

PREFIX ?= /usr/local
JOBS ?= $(shell nproc)

TOOLCHAIN := $(CURDIR)/.toolchain
RUNTIMES := $(TOOLCHAIN)/runtimes
VENVS := $(TOOLCHAIN)/venvs
CONDA := $(firstword $(shell command -v micromamba mamba conda) $(MAMBA_EXE) $(CONDA_EXE))
CONDA_FORGE := --override-channels --channel conda-forge
COMPILER := x86_64-conda-linux-gnu-g++
export PATH := $(TOOLCHAIN)/bin:$(CURDIR)/node_modules/.bin:$(PATH)
export CCACHE_DIR ?= $(CURDIR)/.cache/ccache
# So that checkouts which share a cache share their objects.
export CCACHE_BASEDIR := $(CURDIR)

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
.NOTPARALLEL:
.PHONY: build demo test test-cpp test-sanitized test-node test-mcp test-python test-google test-package \
        test-console test-crash crash-test chaos-test lint format bench bench-sandboxes bench-mcp bench-durable \
        test-cluster test-postgresql test-deploy test-image test-observability demo-analysis install dist clean \
        bench-waiting bench-replicas lint-quick lint-tidy

# Two builds in one tree would corrupt it.
BUILD := flock build/.lock cmake --build
CONFIGURE := cmake -S . -G Ninja --log-level=WARNING -DCMAKE_PREFIX_PATH=$(TOOLCHAIN) \
  -DCMAKE_C_COMPILER=x86_64-conda-linux-gnu-gcc -DCMAKE_CXX_COMPILER=$(COMPILER) \
  -DCMAKE_C_COMPILER_LAUNCHER=ccache -DCMAKE_CXX_COMPILER_LAUNCHER=ccache
CTEST := tests/support/with-postgres ctest --output-on-failure --no-tests=error --progress -j $(JOBS) --test-dir
# One file at a time, since some tests count processes or wait for deadlines.
NODE_TEST := node --test --test-concurrency=1
CPP_FILES = $(shell find src include sdk/*/binding tests examples -name '*.cpp' -o -name '*.h')

build: build/release/build.ninja
	@$(BUILD) build/release -j $(JOBS)

demo: build
	@NODE_NO_WARNINGS=1 node examples/refund/main.ts

demo-analysis: build
	@PYTHONPATH=sdk/python python examples/analysis/main.py --out build

test: test-cpp test-node test-console test-crash test-cluster test-postgresql test-deploy test-observability test-mcp test-python test-google test-package test-sanitized

test-cpp: build $(RUNTIMES)/postgresql
	$(BUILD) build/release -j $(JOBS) --target tests
	$(CTEST) build/release

test-sanitized: build build/sanitized/build.ninja $(RUNTIMES)/postgresql
	$(BUILD) build/sanitized -j $(JOBS) --target tests
	$(CTEST) build/sanitized

test-node: build
	$(NODE_TEST) 'tests/node/**/*.test.mjs' 'tests/cli/*.test.mjs' 'tests/server/**/*.test.mjs'

test-console: build
	@command -v "$${CHROMIUM:-chromium}" > /dev/null || { echo "Install Chromium (apt-get install chromium), or set CHROMIUM to its path." >&2; exit 2; }
	$(NODE_TEST) 'tests/console/*.test.mjs'

test-crash: build $(RUNTIMES)/strace
	$(NODE_TEST) 'tests/crash/*.test.mjs'

crash-test: build
	KILLS=$(or $(KILLS),1000) $(NODE_TEST) tests/crash/kills.test.mjs

test-cluster: build $(RUNTIMES)/postgresql $(RUNTIMES)/seaweedfs
	$(NODE_TEST) --test-global-setup=tests/cluster/services/setup.mjs 'tests/cluster/**/*.test.mjs'

# The suites whose behaviour rests on the store, again on PostgreSQL. Much of their time goes in
# waiting for leases to lapse, so three run at once.
test-postgresql: build $(RUNTIMES)/postgresql
	MANTLET_TEST_STORE=postgresql tests/support/with-postgres --no-sync node --test --test-concurrency=3 \
	  tests/server/{durability,runs,approvals,tokens,idempotency,decisions}.test.mjs \
	  tests/node/durable/*.test.mjs

DEPLOY_TOOLS := $(addprefix $(RUNTIMES)/,kubernetes containers profiles/.ready postgresql seaweedfs)

test-deploy: build $(DEPLOY_TOOLS)
	$(NODE_TEST) tests/deploy/chart.test.mjs
ifeq ($(shell id -u),0)
	node tests/deploy/build-image.mjs --quick build/image-quick
	IMAGE=build/image-quick tests/deploy/isolated tests/deploy/containers/*.test.mjs
else
	@echo "Skipped tests/deploy/containers, since only root can make containers." >&2
endif

test-image: build $(DEPLOY_TOOLS)
	node tests/deploy/build-image.mjs build/image
	IMAGE=build/image tests/deploy/isolated tests/deploy/containers/*.test.mjs

chaos-test: build $(RUNTIMES)/postgresql $(RUNTIMES)/seaweedfs
	ROUNDS=$(or $(ROUNDS),10) $(NODE_TEST) tests/cluster/chaos.test.mjs

test-observability: build $(VENVS)/otlp/.ready $(RUNTIMES)/prometheus/.ready
	$(NODE_TEST) 'tests/observability/*.test.mjs'

test-mcp: build $(VENVS)/mcp-1/.ready $(VENVS)/mcp-2/.ready
	$(NODE_TEST) 'tests/mcp/**/*.test.mjs'

test-python: build $(VENVS)/adapters/.ready $(VENVS)/jupyter/.ready
	pytest --quiet
	$(VENVS)/adapters/bin/pytest --quiet tests/sdk/adapters

test-google: build $(VENVS)/google-1/.ready $(VENVS)/google-2/.ready
	$(VENVS)/google-1/bin/pytest --quiet tests/google/client_test.py
	$(VENVS)/google-2/bin/pytest --quiet tests/google

test-package: dist $(RUNTIMES)/node20 $(RUNTIMES)/node22 $(RUNTIMES)/bun
	$(NODE_TEST) 'tests/package/*.test.mjs'
	pytest --quiet tests/sdk/wheels

lint: lint-quick lint-tidy

lint-quick: build $(VENVS)/adapters/.ready
	biome check --error-on-warnings
	for project in . bench console sdk/node src/guest/js/{driver,library,prelude}; do tsc -p $$project --noEmit; done
	ruff check
	ruff format --check
	mypy
	$(VENVS)/adapters/bin/mypy --cache-dir .cache/mypy-adapters sdk/python/mantlet/{langchain,openai_agents}.py
	@clang-format --dry-run --Werror $(CPP_FILES)

# clang-tidy comes without the headers that belong to a compiler, so it borrows GCC's.
# The example is a project of its own, so the build does not say where its headers are.
lint-tidy: build
	@printf '%s\n' $(filter %.cpp,$(CPP_FILES)) | xargs -P $(JOBS) -n 1 \
	  clang-tidy --quiet -p build/release --extra-arg=-I$(CURDIR)/include \
	  --extra-arg=-idirafter$$($(COMPILER) -print-file-name=include)

format: node_modules/.ready
	biome check --write
	ruff check --fix-only
	ruff format
	@clang-format -i $(CPP_FILES)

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

install: build
	cmake --install build/release --prefix "$(PREFIX)"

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

clean:
	rm -rf build dist sdk/node/dist sdk/node/native sdk/python/mantlet/{_native,*.so}

# Setting up

$(TOOLCHAIN)/.ready: environment.yml
	@test -n "$(CONDA)" || { echo "Install micromamba first: https://mamba.readthedocs.io/en/latest/installation/micromamba-installation.html" >&2; exit 2; }
	rm -rf $(TOOLCHAIN) build
	$(CONDA) env create --quiet --yes --prefix $(TOOLCHAIN) --file environment.yml
	@# The build of SQLite that needs no ICU (38 MB) cannot share an environment with Node.
	$(CONDA) create --quiet --yes --prefix $(TOOLCHAIN)/sqlite $(CONDA_FORGE) 'libsqlite=3.54=*_100'
	@# Static OpenSSL would hold back the shared one that the tools use.
	$(CONDA) create --quiet --yes --prefix $(TOOLCHAIN)/openssl $(CONDA_FORGE) libopenssl-static=3.6
	@# And so would static zstd.
	$(CONDA) create --quiet --yes --prefix $(TOOLCHAIN)/zstd $(CONDA_FORGE) zstd-static=1.5
	@# Only its archive is used, and the rest would bring Kerberos and ICU.
	$(CONDA) create --quiet --yes --prefix $(TOOLCHAIN)/libpq $(CONDA_FORGE) --no-deps libpq=18
	@touch $@

node_modules/.ready: package-lock.json | $(TOOLCHAIN)/.ready
	npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

build/release/build.ninja: | node_modules/.ready
	$(CONFIGURE) -B build/release -DCMAKE_BUILD_TYPE=Release -DCMAKE_CXX_FLAGS_RELEASE=-O2

# SWC is bounds-checked WebAssembly and slow to compile, so this build borrows the other's.
build/sanitized/build.ninja: | build/release/build.ninja
	$(CONFIGURE) -B build/sanitized -DMANTLET_SANITIZE=ON -DCMAKE_CXX_FLAGS=-g1 \
	  -DMANTLET_PREBUILT_SWC=$(CURDIR)/build/release/src/guest/js/typescript

# The other runtimes that the npm package is tested on.
$(RUNTIMES)/node20: PACKAGES = nodejs=20.19
$(RUNTIMES)/node22: PACKAGES = nodejs=22 pnpm=10
$(RUNTIMES)/bun: PACKAGES = bun=1.3
# The Pythons that are too old for the stable ABI.
$(RUNTIMES)/python3.10: PACKAGES = python=3.10
$(RUNTIMES)/python3.11: PACKAGES = python=3.11
# It edits the native wheel.
$(RUNTIMES)/patchelf: PACKAGES = patchelf=0.17
# It shows when the store syncs.
$(RUNTIMES)/strace: PACKAGES = strace=7
# What replicas share: the database, and an S3 server.
$(RUNTIMES)/postgresql: PACKAGES = postgresql=18
$(RUNTIMES)/seaweedfs: PACKAGES = seaweedfs=4.18
# What judges the chart and the Compose file, and what runs their containers.
$(RUNTIMES)/kubernetes: PACKAGES = kubernetes-server=1.34 kubernetes-client=1.34 kubernetes-helm=4 etcd=3 docker-compose=5
$(RUNTIMES)/containers: PACKAGES = libseccomp=2 tini=0.19 traefik=3.7
$(RUNTIMES)/%: | $(TOOLCHAIN)/.ready
	$(CONDA) create --quiet --yes --prefix $@ $(CONDA_FORGE) $(PACKAGES)

# conda-forge's Prometheus lacks promtool. So both are those on the PATH, or else Debian's, unpacked.
$(RUNTIMES)/prometheus/.ready: | $(TOOLCHAIN)/.ready
	rm -rf $(@D) && mkdir -p $(@D)/usr/bin
	cd $(@D) && if type -P promtool && type -P prometheus; then \
	  ln -s $$(type -P promtool prometheus) usr/bin; \
	else \
	  apt-get download prometheus && dpkg-deb --extract prometheus_*.deb . && rm prometheus_*.deb; \
	fi
	@touch $@

# Docker's default seccomp profile and AppArmor's parser, from Debian's packages.
$(RUNTIMES)/profiles/.ready: | $(TOOLCHAIN)/.ready
	rm -rf $(@D) && mkdir -p $(@D)
	cd $(@D) && apt-get download golang-github-docker-docker-dev apparmor && \
	  for package in *.deb; do dpkg-deb --extract $$package . && rm $$package; done
	@touch $@

# Packages from PyPI. Each set has an environment of its own, since some exclude each other.
$(VENVS)/%/.ready: tests/requirements/%.txt | $(TOOLCHAIN)/.ready
	uv venv --quiet --clear --python $(TOOLCHAIN)/bin/python $(@D)
	uv pip install --quiet --python $(@D) --requirement $<
	@touch $@

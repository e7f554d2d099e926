# Installs what the other targets need, each part when it is first asked for.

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
	npm ci --include=dev --ignore-scripts --no-audit --no-fund
	@touch $@

# The sanitizers' compiler, with the standard library of the toolchain's.
$(RUNTIMES)/clang: PACKAGES = clangxx=22.1 compiler-rt=22.1 lld=22.1 llvm-tools=22.1 gxx_linux-64=15.2 sysroot_linux-64=2.28
# The other runtimes that the npm package is tested on.
$(RUNTIMES)/node20: PACKAGES = nodejs=20.19
$(RUNTIMES)/node22: PACKAGES = nodejs=22 pnpm=10
$(RUNTIMES)/bun: PACKAGES = bun=1.3
# The Pythons that are too old for the stable ABI.
$(RUNTIMES)/python3.10: PACKAGES = python=3.10
$(RUNTIMES)/python3.11: PACKAGES = python=3.11
# An installer, with a later Python than the build's.
$(RUNTIMES)/uv: PACKAGES = uv=0.12 python=3.14
# It hides the checkout from the user who tries each install.
$(RUNTIMES)/bubblewrap: PACKAGES = bubblewrap=0.11
# It edits the native wheel.
$(RUNTIMES)/patchelf: PACKAGES = patchelf=0.17
# The shells whose completions are tested.
$(RUNTIMES)/shells: PACKAGES = zsh=5.9 fish=4
# It shows when the store syncs.
$(RUNTIMES)/strace: PACKAGES = strace=7
# What the commands in the docs use.
$(RUNTIMES)/docs-tools: PACKAGES = curl=8 jq=1 sqlite=3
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

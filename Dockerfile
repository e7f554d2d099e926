# For x86-64. docs/containers.md says how to run it. tests/deploy reads this file and runs its steps.

FROM debian:trixie-slim AS tools
RUN apt-get update && apt-get install --yes --no-install-recommends ca-certificates make
COPY --from=mambaorg/micromamba:2.9.0 /bin/micromamba /usr/local/bin/micromamba

FROM tools AS python
COPY deploy/python.yml /tmp/python.yml
# Matplotlib runs fontconfig, which complains in the server's log unless it can write a cache.
RUN micromamba env create --quiet --yes --prefix /opt/python --file /tmp/python.yml \
    && rm -rf /opt/python/var/cache/fontconfig \
    && mkdir -p /opt/python/var/cache \
    && ln -s /tmp /opt/python/var/cache/fontconfig

FROM tools AS build
WORKDIR /src
# The toolchain has a layer of its own, which a change of the sources leaves in place.
COPY Makefile environment.yml package.json package-lock.json .npmrc ./
COPY make make/
COPY sdk/node/package.json sdk/node/
RUN make node_modules/.ready
COPY . .
RUN --mount=type=cache,target=/src/.cache/ccache \
    make install PREFIX=/opt/mantlet --assume-old=environment.yml --assume-old=package-lock.json

FROM debian:trixie-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tini \
    && rm -rf /var/lib/apt/lists/*
RUN groupadd --gid 10001 mantlet \
    && useradd --uid 10001 --gid 10001 --no-log-init --home-dir /var/lib/mantlet mantlet \
    && install --directory --owner 10001 --group 10001 --mode 700 /var/lib/mantlet
COPY --from=python /opt/python /opt/python
COPY --from=build /opt/mantlet/bin /usr/local/bin
COPY --from=build /opt/mantlet/lib/mantlet /usr/local/lib/mantlet
COPY --from=build /opt/mantlet/share/doc /usr/local/share/doc
ENV PATH=/opt/python/bin:/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin
# Python cannot keep its bytecode on a read-only file system.
RUN python3 -m compileall -q /usr/local/lib/mantlet/python

# A folder within the volume, since the modes of a volume's own are the platform's to choose.
ENV MANTLET_STATE_DIR=/var/lib/mantlet/state
VOLUME /var/lib/mantlet
# Every command reads the mantlet.yaml of this folder, if there is one.
WORKDIR /etc/mantlet
# A number, so that Kubernetes can see that it is not root.
USER 10001:10001
EXPOSE 7420
HEALTHCHECK --interval=10s --timeout=5s --start-period=60s \
    CMD ["python3", "-Ic", "import urllib.request as web; web.build_opener(web.ProxyHandler({})).open('http://127.0.0.1:7420/readyz')"]
# tini passes signals on, and reaps orphans.
ENTRYPOINT ["tini", "--", "mantlet"]
CMD ["serve", "--listen", "0.0.0.0:7420"]

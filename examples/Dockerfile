# Adds jitagent to an image that is based on Debian or Ubuntu. From the top of the checkout:
#
#   docker build -f examples/Dockerfile -t jitagent .                               for daemonset.yaml
#   docker build -f examples/Dockerfile --build-arg BASE=shop -t shop-profiled .    for wrapper.yaml
#
# The result runs as root unless its pod or 'docker run --user' says otherwise.
ARG BASE=debian:12-slim

FROM $BASE AS build
USER root
WORKDIR /source
COPY . .
RUN scripts/setup.sh deb
RUN make -j"$(nproc)" deb

FROM $BASE
USER root
RUN --mount=from=build,source=/source/build,target=/package \
    apt-get update && \
    apt-get install -y --no-install-recommends /package/jitagent_*.deb libcurl4 libunwind8 ca-certificates && \
    rm -rf /var/lib/apt/lists/*
ENTRYPOINT ["jitagent"]

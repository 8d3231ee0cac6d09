# Debian's Redis, for a cluster that can reach no registry.
ARG BASE=docker.io/library/debian:12.11-slim
FROM ${BASE}
RUN apt-get update -qq && apt-get install -y -qq --no-install-recommends redis-server >/dev/null

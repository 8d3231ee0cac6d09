PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
NODE_PACKAGES := tests/clients/node_modules/.package-lock.json

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' pyproject.toml)
IMAGE ?= onset
BUILDER ?= docker build
PUSHER ?= docker push
ifdef GPU
BASE ?= docker.io/nvidia/cuda:13.0.1-base-ubuntu24.04
TAG ?= $(VERSION)-gpu
override EXTRAS += gpu tensorrt
endif
TAG ?= $(VERSION)

.PHONY: setup extras run test lint lock generate js-types image push test-slow test-studio test-clients test-cluster

setup: $(VENV)/installed

$(VENV)/installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet --no-deps --requirement requirements.txt --editable .
	touch $@

# Japanese, the peers, the speech recogniser and the upstreams' own schemas. Without them, the tests
# that use them skip.
extras: setup
	$(BIN)/pip install --quiet --requirement requirements-extras.txt
	$(BIN)/pip install --quiet --no-deps --no-compile --upgrade --target $(VENV)/upstreams \
		--requirement tests/engines/requirements.txt

run: setup
	$(BIN)/onset serve

# The tests start Python dozens of times, so it must keep its bytecode. tests/support/scheduling.py
# groups and orders them.
PYTEST_GROUPS := PYTHONDONTWRITEBYTECODE= $(BIN)/pytest --dist loadgroup --no-loadscope-reorder

# Three processes keep two cores busy, since many tests only wait for a server. With no core to
# spare, the threads of OpenMP and OpenBLAS would only spin.
test: setup
	OMP_NUM_THREADS=1 $(PYTEST_GROUPS) --numprocesses 3 -m "not slow"

# QUICK=1 leaves out the few longest.
test-slow: setup
	$(PYTEST_GROUPS) --numprocesses 2 -m "slow$(if $(QUICK), and not longest)" \
		--ignore tests/studio

# The studio's slow tests. A browser would not fit in memory beside those of test-slow.
test-studio: setup
	$(BIN)/pytest tests/studio -m slow

# Pipecat and LiveKit, whose pins clash with Onset's, in an environment of their own, the
# JavaScript clients, and the studio in Firefox.
test-clients: setup $(VENV)/clients/installed $(NODE_PACKAGES)
	$(BIN)/pytest tests/clients
	STUDIO_BROWSER=firefox $(BIN)/pytest tests/studio -m "not slow"

# Without npm, the tests that need Node skip.
$(NODE_PACKAGES): tests/clients/package.json tests/clients/package-lock.json
	if command -v npm >/dev/null; then \
		cd tests/clients && npm ci --ignore-scripts --no-audit --no-fund; fi

$(VENV)/clients/installed: tests/clients/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-deps --no-compile --requirement $<
	touch $@

lint: setup
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# The values schema, the dashboards and deploy/k8s. Needs helm.
generate: setup
	$(BIN)/python -m deploy.generate

# The JavaScript client's TypeScript declarations, from its JSDoc comments.
js-types: $(NODE_PACKAGES)
	rm -rf serve_app/client/types
	tests/clients/node_modules/.bin/tsc --project serve_app/client

# GPU=1 builds on NVIDIA's base with torch and TensorRT, and EXTRAS=ja adds Japanese.
image:
	$(BUILDER) $(if $(BASE),--build-arg BASE=$(BASE)) $(if $(EXTRAS),--build-arg EXTRAS="$(EXTRAS)") \
		--build-arg HF_ENDPOINT --tag $(IMAGE):$(TAG) .

push: image
	$(if $(findstring /,$(IMAGE)),,$(error Name your registry: make push IMAGE=registry.example.com/onset))
	$(PUSHER) $(IMAGE):$(TAG)

# On kind, or in the script that KUBE_SANDBOX names. SLOW=1 adds the longest scenarios.
test-cluster: setup
	tests/cluster/run $(BIN)/pytest tests/cluster $(if $(SLOW),,-m "not slow") $(PYTEST_ARGS)

# Needs uv. Keeps the versions that still fit; add UPGRADE=--upgrade to move them.
lock:
	uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet $(UPGRADE) --output-file requirements.txt
	uv pip compile tests/clients/requirements.in --overrides tests/clients/overrides.in \
		--universal --python-version 3.11 \
		--no-header --no-annotate --quiet $(UPGRADE) --output-file tests/clients/requirements.txt

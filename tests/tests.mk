# Tests and benchmarks. ONLY=text picks tests or benchmarks by name.

.PHONY: test unit e2e cluster embedding promises record-release manual structure sanitize races determinism bench

# Programs that Debian 12 does not package.
TOOLS ?= build/tools
$(TOOLS):
	micromamba create --quiet --yes --prefix $(abspath $@) --channel conda-forge grpcurl mypy ruff types-protobuf

TEST_PYTHON = PYTHONPATH=tests/e2e:tests/cluster MUSTER_BINARY=$(abspath $(BUILD)/muster) $(PYTHON) -B
PYTEST = $(TEST_PYTHON) -m pytest -q -p no:cacheprovider $(if $(ONLY),-k '$(ONLY)')

test:
	@deploy/install-packages build test
	+@$(BUILDER) all libraries $(BUILD)/unit
	+@$(BUILDER) --output-sync=target e2e unit structure embedding promises

TEST_SUPPORT := $(call objects,$(call sources,tests/support))
UNIT := $(call objects,$(call sources,tests/unit))
PEERS := $(patsubst %.cpp,$(BUILD)/objects/%.o,$(wildcard tests/bench/peers/*.cpp))
BENCH := $(call objects,$(call sources,tests/bench)) $(PEERS)

$(BUILD)/unit: $(UNIT) $(TEST_SUPPORT) $(PRODUCT)
	@echo "link $@"
	@$(CC) $(LINK) -o $@ $^ -lcunit $(LIBRARIES)

unit: $(BUILD)/unit
	$< $(ONLY)

e2e: $(BUILD)/muster
	$(PYTEST) tests/e2e

embedding: all libraries
	$(PYTEST) tests/embedding

promises: all libraries
	$(PYTEST) tests/promises

record-release: all libraries
	@deploy/install-packages cluster
	$(TEST_PYTHON) tests/promises/record.py

manual: all | $(TOOLS)
	$(PYTEST) tests/manual

cluster: $(BUILD)/muster $(BUILD)/unit
	$(PYTEST) tests/cluster

structure: $(BUILD)/muster
	$(PYTEST) tests/structure

# AddressSanitizer and UBSan. The fuzz targets share this build.
SANITIZED = BUILD=build/asan CC=clang SANITIZE=address,undefined OPTIMISE='-O1 -g1' CFLAGS=-fsanitize=fuzzer-no-link

sanitize:
	+@$(BUILDER) --output-sync=target $(SANITIZED) e2e unit

# The code that starts threads, under ThreadSanitizer.
races: export TSAN_OPTIONS := ignore_noninstrumented_modules=1 halt_on_error=1
races:
	+@$(BUILDER) BUILD=build/tsan OPTIMISE='-O1 -g1' SANITIZE=thread unit ONLY=service/
	+@$(BUILDER) BUILD=build/tsan OPTIMISE='-O1 -g1' SANITIZE=thread e2e ONLY=soak

$(BUILD)/golden: $(call objects,tests/determinism/golden.c) $(ENGINE)
	@echo "link $@"
	@$(CC) $(LINK) -o $@ $^ $(ENGINE_LIBRARIES)

determinism: $(BUILD)/golden
	+@$(BUILDER) BUILD=build/gcc-O0 CC=gcc OPTIMISE=-O0 build/gcc-O0/golden
	+@$(BUILDER) BUILD=build/clang-O0 CC=clang OPTIMISE=-O0 build/clang-O0/golden
	+@$(BUILDER) BUILD=build/clang-O2 CC=clang OPTIMISE=-O2 build/clang-O2/golden
	+@$(BUILDER) BUILD=build/arm64 CC=aarch64-linux-gnu-gcc OPTIMISE=-O2 LDFLAGS=-static build/arm64/golden
	$(PYTEST) tests/determinism

bench:
	@deploy/install-packages build bench
	+@$(BUILDER) $(BUILD)/muster $(BUILD)/bench
	@$(PYTHON) -B tests/bench/report.py $(BUILD) $(ONLY)

# PEER_INCLUDE names a further folder of headers, for peers that Debian does not package.
$(BUILD)/objects/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) -std=c++20 -Wall -Wextra -Werror $(OPTIMISE) -DNDEBUG -I. -isystem /usr/include/recastnavigation \
		$(addprefix -idirafter ,$(PEER_INCLUDE)) -MD -MP -c $< -o $@

$(BUILD)/bench: $(BENCH) $(PRODUCT)
	@echo "link $@"
	@$(CXX) $(LINK) -o $@ $^ -lDetourCrowd -lDetour -lRecast $(LIBRARIES)

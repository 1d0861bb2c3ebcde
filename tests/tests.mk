# Tests, benchmarks and linters. ONLY=text picks tests or benchmarks by name.

.PHONY: unit e2e bench format tidy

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
	MUSTER_BINARY=$(abspath $<) $(PYTHON) -B -m pytest -q -p no:cacheprovider tests/e2e $(if $(ONLY),-k '$(ONLY)')

# PEER_INCLUDE names a further folder of headers, for peers that Debian does not package.
$(BUILD)/objects/%.o: %.cpp
	@mkdir -p $(@D)
	@echo "compile $<"
	@$(CXX) -std=c++20 -Wall -Wextra -Werror $(OPTIMISE) -DNDEBUG -I. -isystem /usr/include/recastnavigation \
		$(addprefix -idirafter ,$(PEER_INCLUDE)) -MD -MP -c $< -o $@

$(BUILD)/bench: $(BENCH) $(PRODUCT)
	@echo "link $@"
	@$(CXX) $(LINK) -o $@ $^ -lDetourCrowd -lDetour -lRecast $(LIBRARIES)

C_FILES = $(shell find api proto service sim tests examples -name '*.[ch]' -o -name '*.cpp' 2>/dev/null)
FILES ?= $(C_FILES)

format:
	@clang-format -i $(strip $(FILES))

tidy:
	@printf '%s\n' $(filter %.c,$(strip $(FILES))) | xargs -P "$$(nproc)" -I{} clang-tidy --quiet {} -- $(LANGUAGE) -DSIMD_LANES=4 \
		-fno-caret-diagnostics

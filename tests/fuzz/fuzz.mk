# make fuzz                          replay each target's corpus under the sanitizers
# make fuzz SECONDS=600 ONLY=json    search for that long; what is found stays under build/fuzz

FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*$(ONLY)*.c))
FUZZ_SUPPORT := $(call objects,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))

.PHONY: fuzz $(FUZZ_TARGETS:%=replay-%) $(FUZZ_TARGETS:%=search-%)

# Only a search needs coverage counters, which make a build slower to compile and to run.
fuzz:
ifdef SECONDS
	+@$(BUILDER) $(SANITIZED) BUILD=build/fuzz CFLAGS=-fsanitize=fuzzer-no-link $(FUZZ_TARGETS:%=search-%)
else
	+@$(BUILDER) $(SANITIZED) $(FUZZ_TARGETS:%=replay-%)
endif

# Tracing comparisons helps a search to guess what a parser wants. In the engine it only costs time.
ifneq ($(findstring fuzzer,$(CFLAGS)),)
$(ENGINE) $(BUILD)/objects/tests/fuzz/fuzz_snapshot.o: override CFLAGS += -fno-sanitize-coverage=trace-cmp
endif

$(FUZZ_TARGETS:%=replay-%): replay-%: $(BUILD)/fuzz_%
	$< -timeout=60 tests/fuzz/corpus/$*/* 2>$<.log || { tail -n 60 $<.log; false; }

# An input of the engine has thousands of features, and weighing their rarity would take longer than running it.
$(FUZZ_TARGETS:%=search-%): search-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	$< -max_total_time=$(SECONDS) -timeout=20 -entropic=0 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
		-artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/corpus/$*

$(FUZZ_TARGETS:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: $(BUILD)/objects/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT) $(PRODUCT)
	@echo "link $@"
	@$(CC) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

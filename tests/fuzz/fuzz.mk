# make fuzz                          replay each target's corpus under the sanitizers
# make fuzz SECONDS=600 ONLY=json    search for that long; what is found stays under build/asan

.PHONY: fuzz fuzz-targets

FUZZ_TARGETS := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*$(ONLY)*.c))
FUZZ_SUPPORT := $(call objects,$(filter-out tests/fuzz/fuzz_%,$(wildcard tests/fuzz/*.c)))
FUZZ_LENGTH := $(if $(SECONDS),-max_total_time=$(SECONDS) -verbosity=0 -print_funcs=0 -print_final_stats=1,-runs=0 -verbosity=0)

fuzz:
	+@$(BUILDER) $(SANITIZED) fuzz-targets

fuzz-targets: $(FUZZ_TARGETS:%=run-fuzz-%)

$(FUZZ_TARGETS:%=run-fuzz-%): run-fuzz-%: $(BUILD)/fuzz_%
	@mkdir -p $(BUILD)/corpus/$*
	$< $(FUZZ_LENGTH) -timeout=20 -artifact_prefix=$(BUILD)/$*- $(BUILD)/corpus/$* tests/fuzz/corpus/$*

$(FUZZ_TARGETS:%=$(BUILD)/fuzz_%): $(BUILD)/fuzz_%: $(BUILD)/objects/tests/fuzz/fuzz_%.o $(FUZZ_SUPPORT) $(PRODUCT)
	@echo "link $@"
	@$(CC) $(LINK) -fsanitize=fuzzer -o $@ $^ $(LIBRARIES)

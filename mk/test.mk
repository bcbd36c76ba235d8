# The programs in tests/, and the targets that run them. docs/developing.md describes each kind.
.PHONY: workloads live faults soak bench unit unit-programs fuzz fuzz-programs

PRODUCT_SOURCES := $(filter-out %/main.c,$(LIB_SOURCES) $(AGENT_SOURCES) $(REPORT_SOURCES))

# Workloads are profiled, and know nothing of Lookback. A line "// build: FLAGS" adds flags.
WORKLOADS := $(patsubst lib%,lib%.so,$(call names,tests/workloads/*.c tests/workloads/*.cc))
WORKLOAD_FLAGS = -O2 -g -D_GNU_SOURCE -I. -pthread -Wl,--build-id -Wall -Wextra -Werror \
	-MD -MP -MF $(B)/obj/$(<F).d $< $(shell sed -n 's|^// build: ||p' $<) -o $@

$(B)/workloads/%: tests/workloads/%.c | $(B)/workloads/.made
	$(CC) -std=gnu23 $(WORKLOAD_FLAGS)
$(B)/workloads/%: tests/workloads/%.cc | $(B)/workloads/.made
	$(CXX) -std=gnu++23 $(WORKLOAD_FLAGS)
$(B)/workloads/%.so: tests/workloads/%.c | $(B)/workloads/.made
	$(CC) -std=gnu23 -shared -fPIC $(WORKLOAD_FLAGS)
$(B)/workloads/.made:
	@mkdir -p $(@D) $(B)/obj && touch $@

# Those that share cache lines, or only seem to, are built by both compilers, and the ones with
# false sharing also padded.
SHARING := $(call names,tests/workloads/sharing/*.c)
SHARING += $(addsuffix -padded,$(filter false_%,$(SHARING)))

define sharing_rule
$(B)/sharing/$1/%$2: tests/workloads/sharing/%.c tests/workloads/sharing/pair.h
	@mkdir -p $$(@D)
	$(if $(filter clang,$1),$(CLANG),$(CC)) -std=gnu23 -O2 -g -D_GNU_SOURCE -pthread $(WARNINGS) $3 $$< -o $$@
endef
$(foreach compiler,gcc clang,$(eval $(call sharing_rule,$(compiler))) \
	$(eval $(call sharing_rule,$(compiler),-padded,-DPADDED)))

# Tools may call any of the product's code. They go beside the workloads, on the scripts' PATH.
TOOLS := $(call names,tests/tools/*.c)

$(B)/obj/product.a: $(call objects,$(PRODUCT_SOURCES))
	$(RM) $@ && $(AR) qcsT $@ $^

$(TOOLS:%=$(B)/workloads/%): $(B)/workloads/%: $(B)/obj/tests/tools/%.o $(B)/obj/product.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(AGENT_LIBS) $(REPORT_LIBS) -o $@

workloads: $(addprefix $(B)/workloads/,$(WORKLOADS) $(TOOLS)) \
	$(foreach compiler,gcc clang,$(SHARING:%=$(B)/sharing/$(compiler)/%))

# Live tests and benchmarks.
RUN_PYTHON = LOOKBACK_BUILD=$(B) $(PYTHON) -B
SOAK_MINUTES ?= 20

live: all workloads
	$(RUN_PYTHON) -m pytest $(PYTEST_FLAGS)
live-%: all workloads
	$(RUN_PYTHON) -m pytest tests/live/test_$*.py $(PYTEST_FLAGS)
faults: all workloads
	$(RUN_PYTHON) -m pytest -m slow $(PYTEST_FLAGS)
soak: all workloads
	SOAK_MINUTES=$(SOAK_MINUTES) $(RUN_PYTHON) -m pytest -s tests/live/soak.py
bench: all workloads
	$(RUN_PYTHON) tests/bench/bench.py
bench-%: all workloads
	$(RUN_PYTHON) tests/bench/bench.py $*

# Unit tests and fuzzers link the same sanitized objects, hence clang and the coverage counters.
SANITIZE := -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
LINK_SANITIZED = $(CLANG) $(SANITIZE) $^ $(AGENT_LIBS) $(REPORT_LIBS) -lcmocka -o $@
UNITS := $(call names,tests/unit/*.c)
FUZZERS := $(call names,tests/fuzz/*.c)
FUZZ_SECONDS ?= 600
FUZZ_LIMITS := -timeout=10 -rss_limit_mb=2048 -malloc_limit_mb=1024

$(B)/asan/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(filter ccache,$(CC)) $(CLANG) $(PROJECT_CFLAGS) $(CLANG_WARNINGS) $(SANITIZE) \
		-fsanitize=fuzzer-no-link -MD -MP -c $< -o $@

$(B)/asan/product.a: $(patsubst %.c,$(B)/asan/%.o,$(PRODUCT_SOURCES) $(wildcard tests/support/*.c))
	$(RM) $@ && $(AR) qcsT $@ $^

$(B)/unit/%: $(B)/asan/tests/unit/%.o $(B)/asan/product.a
	@mkdir -p $(@D)
	$(LINK_SANITIZED)

$(B)/fuzz/%: $(B)/asan/tests/fuzz/%.o $(B)/asan/product.a
	@mkdir -p $(@D)
	$(LINK_SANITIZED) -fsanitize=fuzzer

unit-programs: $(UNITS:%=$(B)/unit/%)
unit: $(UNITS:%=unit-%)
unit-%: $(B)/unit/%
	G_SLICE=always-malloc $<

fuzz-programs: $(FUZZERS:%=$(B)/fuzz/%)
fuzz: $(FUZZERS:%=fuzz-%)
fuzz-%: $(B)/fuzz/% all workloads
	@mkdir -p $<.corpus
	$(if $(wildcard tests/fuzz/$*.sh),cd $<.corpus && ROOT=$(CURDIR) \
		PATH=$(abspath $(B)):$(abspath $(B))/workloads:$$PATH sh -eu $(CURDIR)/tests/fuzz/$*.sh)
	G_SLICE=always-malloc $< -max_total_time=$(FUZZ_SECONDS) $(FUZZ_LIMITS) -artifact_prefix=$<- \
		$(addprefix -dict=,$(wildcard tests/fuzz/$*.dict)) $<.corpus >$<.log 2>&1 \
		|| { tail -n 60 $<.log; exit 1; }
	@echo "$*: $$(grep DONE $<.log | tail -n 1)"

# Tests, benchmarks, fuzzing and linting. Included by the Makefile.
PYTHON ?= /usr/bin/python3
JOBS ?= $(shell nproc)
TEST_BUILD := $(BUILD)/tests
SANITIZED := $(BUILD)/sanitized
SANITIZER_FLAGS := -O1 -g -fsanitize=address,undefined,fuzzer-no-link -fno-sanitize-recover=all

TEST_TOOLS := $(patsubst tests/tools/%.c,$(TEST_BUILD)/%,$(wildcard tests/tools/*.c))
FUZZERS := $(patsubst tests/fuzz/%.c,$(TEST_BUILD)/fuzz_%,$(wildcard tests/fuzz/*.c))

.PHONY: setup demo test test-all test-kernel test-arm64 arm64-programs bench fuzz lint print-lint-flags test-programs fuzzers sanitized
.SECONDARY:

$(TEST_BUILD)/against_libunwind: EXTRA_LIBS := -lunwind-generic -lunwind
$(TEST_TOOLS): $(TEST_BUILD)/%: $(BUILD)/obj/tests/tools/%.o $(BUILD)/tools.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ $(TOOL_LIBS) $(EXTRA_LIBS) -o $@

$(TEST_BUILD)/unit: $(call objects,$(wildcard tests/unit/*.c)) $(BUILD)/tools.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ $(TOOL_LIBS) -o $@

$(TEST_BUILD)/fuzz_%: $(BUILD)/obj/tests/fuzz/%.o $(BUILD)/tools.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=fuzzer $^ $(TOOL_LIBS) -o $@

$(TEST_BUILD)/agent_host: $(BUILD)/obj/tests/programs/agent_host.o $(AGENT)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ -Wl,-rpath,'$$ORIGIN/../lib' -pthread -o $@

# The tests depend on how these two are compiled, so they do not take CFLAGS.
$(TEST_BUILD)/native: tests/programs/native.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 -g -fno-ipa-sra $< -pthread -ldl -o $@

$(TEST_BUILD)/other_profiler.so: tests/programs/other_profiler.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -shared -fPIC $< -o $@

test-programs: all $(TEST_TOOLS) $(addprefix $(TEST_BUILD)/,unit agent_host native other_profiler.so)

fuzzers: $(FUZZERS)

sanitized:
	$(MAKE) -s BUILD=$(SANITIZED) CC=clang CFLAGS='$(SANITIZER_FLAGS)' $(SANITIZED)/tests/unit fuzzers

setup:
	@scripts/setup.sh $(if $(CROSS_COMPILE),arm64,demo)

demo: setup
	@$(MAKE) -s -j$(JOBS) all
	@BUILD=$(BUILD) examples/demo.sh

# tests/tiers.py says which test belongs where. For example: make test TESTS='-k stacks'
PYTEST = BUILD=$(BUILD) $(PYTHON) -m pytest -n $(JOBS) --dist loadfile

test:
	@scripts/setup.sh test
	@$(MAKE) -s -j$(JOBS) test-programs
	@$(PYTEST) --tier=main $(TESTS)

test-all:
	@scripts/setup.sh test-all
	@$(MAKE) -s -j$(JOBS) test-programs sanitized
	@$(PYTEST) $(TESTS)

test-kernel:
	@scripts/setup.sh test-kernel
	@$(MAKE) -s -j$(JOBS) test-programs
	@BUILD=$(BUILD) $(PYTHON) -m tests.kernel $(TESTS)

# The tests run here, and send their commands to the guest. CI runs TESTS='-m brief'.
test-arm64: arm64-programs
	@$(MAKE) -s -j$(JOBS) test-programs
	@BUILD=$(BUILD) $(PYTHON) -m pytest --tier=arm64 tests/arm64 $(TESTS)

arm64-programs:
	@scripts/setup.sh test-arm64
	@$(MAKE) -s -j$(JOBS) CROSS_COMPILE=aarch64-linux-gnu- BUILD=$(BUILD)/arm64 all \
	    $(addprefix $(BUILD)/arm64/tests/,tiny-jit registering_jit_O0 registering_jit_O2 native \
	        stating_jit dumping_jit unit against_libunwind single_step)

bench:
	@scripts/setup.sh bench
	@$(MAKE) -s -j$(JOBS) test-programs
	@BUILD=$(BUILD) $(PYTHON) -m tests.bench $(BENCH)

FUZZ_SECONDS ?= 60
fuzz:
	@scripts/setup.sh test-all
	@$(MAKE) -s -j$(JOBS) test-programs sanitized
	@BUILD=$(BUILD) FUZZ_SECONDS=$(FUZZ_SECONDS) $(PYTHON) -m pytest tests/e2e/test_fuzz.py $(TESTS)

# A part whose sources need more flags adds them here.
LINT_FLAGS += $(subst ',,$(BASE_FLAGS)) $(MONO_FLAGS)
# Some programs of the tests steer GCC with attributes that only it has.
LINT_FLAGS += -Wno-unknown-attributes

print-lint-flags:
	@echo '$(LINT_FLAGS)'

lint:
	@scripts/setup.sh lint
	@COMPILE_FLAGS="$$($(MAKE) -s print-lint-flags)" JOBS=$(JOBS) scripts/lint.sh

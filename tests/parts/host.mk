# Programs for the tests of the host's safety, and the soak test.
.PHONY: soak thread-sanitized

$(TEST_BUILD)/hostile_host: $(BUILD)/obj/tests/programs/hostile_host.o $(AGENT)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ -Wl,-rpath,'$$ORIGIN/../lib' -pthread -o $@

ALLOCATORS := $(TEST_BUILD)/failing_allocator.so $(TEST_BUILD)/own_malloc.so
$(ALLOCATORS): $(TEST_BUILD)/%.so: tests/programs/%.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O1 -g -fno-builtin -shared -fPIC $< -ldl -o $@

test-programs: $(TEST_BUILD)/hostile_host $(ALLOCATORS)

# With GCC, whose ThreadSanitizer is a library that the agent can be linked against.
thread-sanitized:
	$(MAKE) -o prerequisites BUILD=$(BUILD)/thread-sanitized CC=gcc \
	    CFLAGS='-O1 -g -fsanitize=thread' $(BUILD)/thread-sanitized/tests/hostile_host

# For example: make soak SOAK='--attaches 10' SOAK_FLEET='--windows 200'
soak:
	@scripts/setup.sh test-all
	@$(MAKE) -s -j$(JOBS) all
	@BUILD=$(BUILD) $(PYTHON) -m tests.soak $(SOAK)
	@BUILD=$(BUILD) $(PYTHON) -m tests.soak_fleet $(SOAK_FLEET)

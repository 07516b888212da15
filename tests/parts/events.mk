MONO_PEERS := $(TEST_BUILD)/libmono-profiler-empty.so $(TEST_BUILD)/libmono-profiler-write.so

$(TEST_BUILD)/libmono-profiler-empty.so: tests/programs/empty_allocations.c
$(TEST_BUILD)/libmono-profiler-write.so: tests/programs/one_write.c
$(MONO_PEERS):
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(MONO_FLAGS) $(WARNINGS) -O2 -shared -fPIC $< -o $@

test-programs: $(if $(MONO_FLAGS),$(MONO_PEERS))

$(TEST_BUILD)/unit: $(call objects,agent/events/allocations.c agent/log/flood.c \
    agent/events/heap.c agent/events/heap_sites.c agent/events/stack_marks.c)

$(TEST_BUILD)/busy_later: tests/programs/busy_later.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 -g $< -pthread -o $@

$(TEST_BUILD)/pretend_cpus.so: tests/programs/pretend_cpus.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -fvisibility=default -U_FORTIFY_SOURCE -shared -fPIC $< -ldl -o $@

test-programs: $(TEST_BUILD)/busy_later $(TEST_BUILD)/pretend_cpus.so

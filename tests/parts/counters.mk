$(TEST_BUILD)/counted: tests/programs/counted.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 -static $< -pthread -o $@

$(TEST_BUILD)/pretend_kernel.so: tests/programs/pretend_kernel.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -U_FORTIFY_SOURCE -shared -fPIC $< -ldl -o $@

test-programs: $(TEST_BUILD)/counted $(TEST_BUILD)/pretend_kernel.so

$(TEST_BUILD)/switches: tests/programs/switches.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O1 -g -fno-omit-frame-pointer -fno-inline $< -pthread -o $@

test-programs: $(TEST_BUILD)/switches

test-programs: $(TEST_BUILD)/lttng_host

$(TEST_BUILD)/lttng_host: $(BUILD)/obj/tests/programs/lttng_host.o $(AGENT)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ -Wl,-rpath,'$$ORIGIN/../lib' -pthread -o $@

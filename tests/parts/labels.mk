$(TEST_BUILD)/labelling_host: tests/programs/labelling_host.c $(AGENT)
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 -g $^ -Wl,-rpath,'$$ORIGIN/../lib' \
	    -pthread -o $@

test-programs: $(TEST_BUILD)/labelling_host

$(TEST_BUILD)/unit: $(call objects,agent/log/label_ring.c)

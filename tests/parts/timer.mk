# Bound at once, because the loader would need more stack than its smallest threads leave.
$(BUILD)/tests/timer_host: tests/programs/timer_host.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 -g -fno-ipa-sra -fno-optimize-sibling-calls $< -Wl,-z,now \
	    -pthread -ldl -o $@

test-programs: $(BUILD)/tests/timer_host

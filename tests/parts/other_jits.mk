# The plugin has to patch the function for debuggers however that was compiled.
$(TEST_BUILD)/registering_jit_O%: tests/programs/registering_jit.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O$* -rdynamic $< -Wl,--no-as-needed -l:libstdc++.so.6 -o $@

$(TEST_BUILD)/dumping_jit: tests/programs/dumping_jit.c common/jitdump.h
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 $< -o $@

$(TEST_BUILD)/fuzz_registered_object: \
    $(call objects,$(addprefix other-plugins/gdb/,object.c frames.c lines.c functions.c))

test-programs: $(addprefix $(TEST_BUILD)/,registering_jit_O0 registering_jit_O2 dumping_jit)

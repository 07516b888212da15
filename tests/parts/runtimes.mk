# These link no agent. The example is built as its header says, apart from the warnings.
$(TEST_BUILD)/tiny-jit: examples/tiny-jit/tiny_jit.c agent/include/jitagent.h
	@mkdir -p $(@D)
	$(CC) $(WARNINGS) -I agent/include $< -o $@

$(TEST_BUILD)/stating_jit: tests/programs/stating_jit.c agent/include/jitagent.h
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -O2 -fno-ipa-cp -no-pie $< -pthread -ldl -o $@

$(TEST_BUILD)/strange_runtimes: tests/programs/strange_runtimes.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(JVM_FLAGS) $(WARNINGS) -rdynamic $< -ldl -o $@

$(TEST_BUILD)/rewriting_profiler.so: tests/programs/rewriting_profiler.c tests/programs/profiler_shell.h
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(WARNINGS) -shared -fPIC $< -pthread -o $@

test-programs: $(TEST_BUILD)/rewriting_profiler.so

$(TEST_BUILD)/unit $(TEST_BUILD)/fuzz_runtime_names: \
    $(call objects,other-plugins/jvm/spelling.c other-plugins/node/names.c)

test-programs: $(addprefix $(TEST_BUILD)/,tiny-jit stating_jit $(if $(JDK_INCLUDE),strange_runtimes))

LINT_FLAGS += -Iagent/include

# The timer sampler's library, which `record` has loaded into the program.
TIMER_LIBRARY := $(BUILD)/lib/libjitagent-timer.so

all: $(TIMER_LIBRARY)

# -Bsymbolic: once it is loaded late, its own calls must not go to another copy of it.
$(TIMER_LIBRARY): $(call objects,$(call sources,timer))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-z,defs,-Bsymbolic,-soname,$(@F) $^ -pthread -ldl -o $@

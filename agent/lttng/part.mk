# The LTTng-UST provider is built where LTTng-UST 2.13 or later is installed.
ifeq ($(shell $(PKG_CONFIG) --atleast-version=2.13 lttng-ust 2>/dev/null && echo yes),yes)
all: $(BUILD)/lib/libjitagent-lttng.so
endif

$(BUILD)/lib/libjitagent-lttng.so: \
    $(call objects,$(call sources,agent/lttng) common/dotnet/clr_events.c common/event_names.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-z,defs,-soname,$(@F) $^ \
	    $(shell $(PKG_CONFIG) --libs lttng-ust) -llttng-ust-tracepoint -pthread -o $@

# What the Mono and CoreCLR plugins share for runtime events.
$(BUILD)/lib/libjitagent-coreclr.so $(BUILD)/lib/libmono-profiler-jitagent.so: \
    $(call objects,$(call sources,agent/events) common/event_names.c)

# Dynamic methods are found by following frame pointers through the CoreCLR plugin's own frames.
$(BUILD)/obj/coreclr-plugin/%.o $(BUILD)/obj/agent/events/%.o: BASE_FLAGS += -fno-omit-frame-pointer
$(call objects,$(call sources,coreclr-plugin agent/events)): agent/events/part.mk

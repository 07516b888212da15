# What the Mono and CoreCLR plugins share for runtime events.
$(BUILD)/lib/libjitagent-coreclr.so $(BUILD)/lib/libmono-profiler-jitagent.so: \
    $(call objects,$(call sources,plugin-events) common/event_names.c)

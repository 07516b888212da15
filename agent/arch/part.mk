# Code inside a host holds one architecture: see arch.h.
BASE_FLAGS += -DJITAGENT_ARCH=$(ARCH)

$(BUILD)/lib/libmono-profiler-jitagent.so: $(call objects,agent/arch/$(ARCH)/one_call.c)

# The plugin for the GDB JIT interface reads ELF and DWARF itself: libdw exits when out of memory.
all: $(BUILD)/lib/libjitagent-gdb.so

$(BUILD)/lib/libjitagent-gdb.so: \
    $(call objects,$(call sources,other-plugins/gdb) agent/arch/$(ARCH)/detour.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs

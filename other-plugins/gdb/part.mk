# The plugin for the GDB JIT interface reads ELF and DWARF itself: libdw exits when out of memory.
all: $(BUILD)/lib/libjitagent-gdb.so

$(BUILD)/obj/gdb-plugin/%.o: BASE_FLAGS += -include packaging/old_glibc.h

$(BUILD)/lib/libjitagent-gdb.so: $(call objects,$(call sources,gdb-plugin)) $(AGENT)
	$(link_plugin) -Wl,-z,defs

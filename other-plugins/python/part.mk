# The CPython plugin relies on no layout of the interpreter's, so it is built without Python.
all: $(BUILD)/lib/libjitagent-python.so

$(BUILD)/obj/python-plugin/%.o: BASE_FLAGS += -include packaging/old_glibc.h

$(BUILD)/lib/libjitagent-python.so: \
    $(call objects,$(call sources,python-plugin) common/import_hook.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs

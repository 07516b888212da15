# The CPython plugin relies on no layout of the interpreter's, so it is built without Python.
all: $(BUILD)/lib/libjitagent-python.so

$(BUILD)/lib/libjitagent-python.so: \
    $(call objects,$(call sources,other-plugins/python) agent/host/import_hook.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs

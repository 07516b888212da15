# The Node plugin declares what it needs of V8 itself, so it is built without Node.
PLUGINS += $(BUILD)/lib/libjitagent-node.so
all: $(BUILD)/lib/libjitagent-node.so

$(BUILD)/lib/libjitagent-node.so: \
    $(call objects,$(call sources,other-plugins/node) agent/host/import_hook.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs

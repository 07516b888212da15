# The Node plugin declares what it needs of V8 itself, so it is built without Node.
PLUGINS += $(BUILD)/lib/libjitagent-node.so
all: $(BUILD)/lib/libjitagent-node.so

$(BUILD)/obj/node-plugin/%.o: BASE_FLAGS += -include packaging/old_glibc.h

$(BUILD)/lib/libjitagent-node.so: \
    $(call objects,$(call sources,node-plugin) common/import_hook.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs

# The JVM plugin is built if a JDK's headers are found. It works with the other JDKs too.
JDK_INCLUDE ?= $(patsubst %/jvmticmlr.h,%,$(firstword $(wildcard \
    $(addsuffix /include/jvmticmlr.h,$(JAVA_HOME) /usr/lib/jvm/* .deps/openjdk*/lib/jvm))))
JVM_FLAGS := $(if $(JDK_INCLUDE),-isystem $(JDK_INCLUDE) -isystem $(JDK_INCLUDE)/linux)
LINT_FLAGS += $(JVM_FLAGS)

JVM_PLUGIN := $(if $(JDK_INCLUDE),$(BUILD)/lib/libjitagent-jvm.so)
PLUGINS += $(JVM_PLUGIN)
all: $(JVM_PLUGIN)

$(BUILD)/obj/other-plugins/jvm/%.o: BASE_FLAGS += $(JVM_FLAGS)

$(BUILD)/lib/libjitagent-jvm.so: \
    $(call objects,$(call sources,other-plugins/jvm) agent/host/import_hook.c \
    $(addprefix agent/events/,allocations.c heap.c heap_sites.c stack_marks.c) \
    agent/host/safe_copy.c agent/arch/$(ARCH)/hotspot.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs,-Bsymbolic-functions

# `make` builds build/bin and build/lib. It installs nothing: `make setup` does that.
VERSION := 0.1.0
BUILD ?= build
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
include scripts/cross.mk

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla $(WERROR)
BASE_FLAGS := -std=c11 -D_GNU_SOURCE -I. -DJITAGENT_VERSION='"$(VERSION)"'
TOOL_PACKAGES := libelf libdw libzstd zlib capstone libtraceevent libbpf libzip json-c
TOOL_LIBS = $(shell $(PKG_CONFIG) --libs $(TOOL_PACKAGES)) -liberty -lpfm -lm
MONO_FLAGS := $(patsubst -I%,-isystem %,$(shell $(PKG_CONFIG) --cflags-only-I mono-2 2>/dev/null))

sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

AGENT_SOURCES := $(wildcard agent/*.c common/*.c) \
                 $(call sources,agent/log agent/sinks agent/host common/image)
DOTNET_SOURCES := $(call sources,common/dotnet)
TOOL_SOURCES := $(filter-out tools/cli/% %/line_table.c,$(call sources,tools common))

AGENT := $(BUILD)/lib/libjitagent.so
PLUGINS := $(BUILD)/lib/libjitagent-coreclr.so \
           $(if $(MONO_FLAGS),$(BUILD)/lib/libmono-profiler-jitagent.so)
TOOLS := $(BUILD)/bin/jitagent $(BUILD)/bin/jitagent-merge $(BUILD)/bin/jitagent-perfcollect

.PHONY: all clean prerequisites
all: $(AGENT) $(PLUGINS) $(TOOLS)

prerequisites:
	@CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' scripts/check-prerequisites.sh

# A build for another architecture in the same folder starts anew. The mark is phony while it is
# absent, since make does not miss a .SECONDARY file.
BUILT_FOR := $(BUILD)/obj/for-$(ARCH)
.PHONY: $(if $(wildcard $(BUILT_FOR)),,$(BUILT_FOR))
$(BUILT_FOR): | prerequisites
	@rm -f $(@D)/for-* $(BUILD)/lib/lib*jitagent*.so $(TOOLS)
	@mkdir -p $(@D) && touch $@

$(BUILD)/obj/%.o: %.c Makefile $(BUILT_FOR) | prerequisites
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(MONO_FLAGS) $(WARNINGS) -fPIC -fvisibility=hidden -ffunction-sections \
	    $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

# Nothing is bound lazily or unloaded: both would run the loader at moments the host chooses.
SHARED_FLAGS := -shared -Wl,--gc-sections,-z,now,-z,nodelete,--as-needed

$(AGENT): $(call objects,$(AGENT_SOURCES)) agent/exports.map
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-z,defs,-soname,$(@F) \
	    -Wl,--version-script=agent/exports.map $(filter %.o,$^) -pthread -ldl -o $@

link_plugin = $(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-soname,$(@F),-rpath,'$$ORIGIN' $^ \
    -pthread -ldl -o $@

$(BUILD)/lib/libjitagent-coreclr.so: \
    $(call objects,$(call sources,coreclr-plugin) $(DOTNET_SOURCES) common/procfs.c \
    agent/host/safe_copy.c) $(AGENT)
	$(link_plugin) -Wl,-z,defs

$(BUILD)/lib/libmono-profiler-jitagent.so: \
    $(call objects,$(call sources,mono-plugin) $(DOTNET_SOURCES)) $(AGENT)
	$(link_plugin)

$(BUILD)/tools.a: $(call objects,$(TOOL_SOURCES))
	rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/bin/jitagent: $(call objects,$(call sources,tools/cli)) $(BUILD)/tools.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(TOOL_LIBS) -o $@

$(BUILD)/bin/jitagent-merge $(BUILD)/bin/jitagent-perfcollect: $(BUILD)/bin/jitagent
	ln -sf jitagent $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
-include tests/targets.mk
# Further libraries and programs bring their own rules, and add themselves to `all`.
include $(sort $(shell find agent other-plugins tools docs scripts -name part.mk)) \
        $(sort $(wildcard tests/parts/*.mk))

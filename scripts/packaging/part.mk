# Installing and packaging, and the builds of the agent for other C libraries.
PREFIX ?= /usr/local
MUSL_CC ?= musl-gcc

.PHONY: install uninstall dist deb agent musl

install uninstall dist deb: export BUILD := $(BUILD)
install uninstall dist deb: export VERSION := $(VERSION)
install uninstall: export PREFIX := $(PREFIX)

install: all
	@packaging/install.sh install

uninstall:
	@packaging/install.sh uninstall

dist:
	@packaging/dist.sh

deb: all
	@packaging/deb.sh

# Only what goes into .NET and Mono processes, which needs none of the tools' libraries.
agent:
	@$(MAKE) --no-print-directory -o prerequisites $(AGENT) $(PLUGINS) $(TIMER_LIBRARY)

# Headers that musl-gcc hides, such as zlib.h, are looked for after its own.
musl:
	@command -v $(MUSL_CC) >/dev/null || \
	    { echo "$(MUSL_CC) is missing; install musl-tools, or set MUSL_CC" >&2; exit 1; }
	@$(MAKE) --no-print-directory CC=$(MUSL_CC) BUILD=$(BUILD)/musl agent \
	    CPPFLAGS="-idirafter /usr/include -idirafter /usr/include/$$($(CC) -print-multiarch)"

# These run in containers whose glibc is older than the one they were built with.
IN_PROCESS_FOLDERS := agent common image managed plugin-events coreclr-plugin mono-plugin
$(foreach folder,$(IN_PROCESS_FOLDERS),$(BUILD)/obj/$(folder)/%.o): \
    BASE_FLAGS += -include packaging/old_glibc.h
$(call objects,$(call sources,$(IN_PROCESS_FOLDERS))): packaging/old_glibc.h

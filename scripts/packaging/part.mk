# Installing and packaging, and the builds of the agent for other C libraries.
PREFIX ?= /usr/local
MUSL_CC ?= musl-gcc

.PHONY: install uninstall dist deb agent musl

install uninstall dist deb: export BUILD := $(BUILD)
install uninstall dist deb: export VERSION := $(VERSION)
install uninstall: export PREFIX := $(PREFIX)

install: all
	@scripts/packaging/install.sh install

uninstall:
	@scripts/packaging/install.sh uninstall

dist:
	@scripts/packaging/dist.sh

deb: all
	@scripts/packaging/deb.sh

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
IN_PROCESS_FOLDERS := agent/log agent/sinks agent/host agent/events agent/arch common \
                      coreclr-plugin mono-plugin other-plugins
$(call objects,$(wildcard agent/*.c) $(call sources,$(IN_PROCESS_FOLDERS))): \
    BASE_FLAGS += -include agent/host/old_glibc.h

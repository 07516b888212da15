# The timer sampler's library, which `record` has loaded into the program.
TIMER_LIBRARY := $(BUILD)/lib/libjitagent-timer.so
TIMER_OBJECTS := $(call objects,$(call sources,agent/timer other-plugins/coreclr-timer) \
    agent/host/import_hook.c common/procfs.c \
    coreclr-plugin/class_factory.c)

all: $(TIMER_LIBRARY)

# These files define functions of which old_glibc.h would name a version.
$(filter-out %/procfs.o %_calls.o,$(TIMER_OBJECTS)): \
    BASE_FLAGS += -include agent/host/old_glibc.h

# Before 2.34 these two parts of glibc are needed in every process; since then they are empty.
TIMER_LIBS = $(if $(shell $(CC) -dM -E -include features.h -xc /dev/null | grep __GLIBC__), \
    -Xlinker --no-as-needed -l:libpthread.so.0 -l:libdl.so.2)

$(TIMER_LIBRARY): $(TIMER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $(SHARED_FLAGS) -Wl,-z,defs,-soname,$(@F) $^ $(TIMER_LIBS) -o $@

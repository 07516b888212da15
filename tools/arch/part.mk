# Each folder here is an architecture, and defines arch_FOLDER. The tools hold them all.
ARCH_FOLDERS := $(wildcard tools/arch/*/.)
ARCH_LIST := $(shell echo $(ARCH_FOLDERS:tools/arch/%/.=arch_%) | tr ' ' ,)
BASE_FLAGS += -DARCHITECTURES=$(ARCH_LIST)
$(BUILD)/obj/tools/arch/arch.o: $(ARCH_FOLDERS)

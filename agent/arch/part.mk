# Code inside a host holds one architecture: see arch.h.
BASE_FLAGS += -DJITAGENT_ARCH=$(ARCH)

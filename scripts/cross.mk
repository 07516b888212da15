# Which architecture is built for. A cross build takes its libraries from SYSROOT, where
# `make setup CROSS_COMPILE=aarch64-linux-gnu-` puts them, or else from Debian's multiarch folders.
ifdef CROSS_COMPILE
TRIPLET := $(notdir $(CROSS_COMPILE:%-=%))
ARCH := $(firstword $(subst -, ,$(TRIPLET)))
SYSROOT ?= $(if $(filter aarch64,$(ARCH)),$(abspath $(wildcard .deps/guest-arm64/root)))
LIBRARY_FOLDERS := $(addprefix $(SYSROOT),/usr/lib/$(TRIPLET) /lib/$(TRIPLET) /usr/lib)

CC := $(CROSS_COMPILE)gcc $(if $(SYSROOT),--sysroot=$(SYSROOT))
AR := $(CROSS_COMPILE)ar
CC += $(foreach folder,$(LIBRARY_FOLDERS),-L$(folder) -Wl,-rpath-link=$(folder))
PKG_CONFIG := env PKG_CONFIG_SYSROOT_DIR=$(SYSROOT) PKG_CONFIG_PATH= \
    PKG_CONFIG_LIBDIR=$(subst $() ,:,$(LIBRARY_FOLDERS:%=%/pkgconfig) $(SYSROOT)/usr/share/pkgconfig) \
    $(PKG_CONFIG)
else
ARCH := $(shell uname -m)
endif

ifeq ($(wildcard agent/arch/$(ARCH)/machine.h),)
$(error jitagent has no port to $(ARCH); agent/arch/ has a folder for each that it has)
endif

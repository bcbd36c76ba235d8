# `make` builds build/lookback, build/lookback-agent and the manual. docs/developing.md lists the
# other targets, which are in mk/.

B ?= build
ifeq ($(origin CC),default)
CC := gcc
endif
GCC_NEEDED := 16
LLVM := 22
CLANG ?= clang-$(LLVM)
PYTHON ?= /usr/bin/python3
CFLAGS ?= -O2 -g
VERSION := 0.1.0

SHARED_PKGS := glib-2.0 libelf libdw libzstd libxxhash liblzma capstone jansson
AGENT_PKGS := libbpf libseccomp
# zlib wraps pprof's messages; libdeflate inflates debug sections two to three times faster.
REPORT_PKGS := ncursesw libprotobuf-c libcurl libdebuginfod libarchive libdeflate zlib
PKGS := $(SHARED_PKGS) $(AGENT_PKGS) $(REPORT_PKGS)

pkg_config = $(shell pkg-config $1 2>/dev/null)
WARNINGS := -Wall -Wextra -Werror -Wshadow -Wmissing-prototypes
# clang wants every field of a table's row.
CLANG_WARNINGS := -Wno-missing-field-initializers
# Structs are hashed and compared by their bytes. clang clears their padding unasked.
GCC_CFLAGS := -fzero-init-padding-bits=all
# Library headers count as system headers, so that warnings are about this project's code only.
PROJECT_CFLAGS := -std=gnu23 -D_GNU_SOURCE -DLOOKBACK_VERSION='"$(VERSION)"' -I. -isystem $(B)/gen \
	$(WARNINGS) $(patsubst -I%,-isystem %,$(call pkg_config,--cflags-only-I $(PKGS)))
# The cache of unwind tables tells one build of Lookback from another by its id.
SHARED_LIBS := -Wl,--build-id,--as-needed $(call pkg_config,--libs $(SHARED_PKGS)) -lm
# A linker that is not Debian's must be told where the libraries' own libraries are.
SHARED_LIBS += -Wl,-rpath-link=$(call pkg_config,--variable=libdir glib-2.0)
AGENT_LIBS := $(SHARED_LIBS) $(call pkg_config,--libs $(AGENT_PKGS))
REPORT_LIBS := $(SHARED_LIBS) $(call pkg_config,--libs $(REPORT_PKGS)) -liberty

sources = $(sort $(shell find $1 -name node_modules -prune -o -name '*.c' -print))
objects = $(patsubst %.c,$(B)/obj/%.o,$1)
names = $(sort $(basename $(notdir $(wildcard $1))))
LIB_SOURCES := $(call sources,lib)
AGENT_SOURCES := $(call sources,agent)
REPORT_SOURCES := $(call sources,report)
COMMANDS := $(call names,report/commands/*.c)

.PHONY: all clean
.DELETE_ON_ERROR:
.SECONDARY:
all: $(B)/lookback $(B)/lookback-agent man

include mk/generate.mk mk/install.mk mk/test.mk mk/lint.mk mk/setup.mk

$(B)/obj/%.o: %.c Makefile | $(GENERATED)
	@mkdir -p $(@D)
	$(CC) $(PROJECT_CFLAGS) $(GCC_CFLAGS) $(CPPFLAGS) $(CFLAGS) -MD -MP -c $< -o $@

$(B)/obj/stubs.o: report/lazy/stubs_x86_64.S $(B)/gen/lazy.inc
	$(CC) -I$(B)/gen -c $< -o $@

$(B)/liblookback.a: $(call objects,$(LIB_SOURCES))
	$(RM) $@ && $(AR) qcs $@ $^

$(B)/lookback: $(call objects,$(REPORT_SOURCES)) $(B)/liblookback.a $(B)/obj/stubs.o
	$(CC) -specs=$(B)/gen/specs $(CFLAGS) $(LDFLAGS) $^ $(REPORT_LIBS) -o $@

$(B)/lookback-agent: $(call objects,$(AGENT_SOURCES)) $(B)/liblookback.a
	$(CC) -specs=$(B)/gen/specs $(CFLAGS) $(LDFLAGS) $^ $(AGENT_LIBS) -o $@

clean:
	$(RM) -r $(B)

-include $(shell find $(B) -name '*.d' -not -type d 2>/dev/null)

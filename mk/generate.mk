# What the build writes into $(B)/gen. All that GENERATED lists is there before any C is compiled.
SKELETONS := $(patsubst bpf/%.bpf.c,$(B)/gen/%.skel.h,$(wildcard bpf/*.bpf.c))
GENERATED := $(SKELETONS) $(B)/gen/commands.inc $(B)/gen/profile.pb-c.h $(B)/gen/specs

$(B)/gen/packages-found:
	@pkg-config --print-errors --short-errors --exists $(PKGS) && command -v $(CLANG) >/dev/null \
		|| { echo "Packages are missing; 'sudo make setup' installs them." >&2; exit 1; }
	@[ "$$(echo __GNUC__ | $(CC) -E -P -)" -ge $(GCC_NEEDED) ] \
		|| { echo "$(CC) is not GCC $(GCC_NEEDED) or later; name one with CC=." >&2; exit 1; }
	@mkdir -p $(@D) && touch $@

# GCC's built-in rules for linking. conda's GCC adds a run path, which would make the programs load
# its libraries in place of the system's.
$(B)/gen/specs: | $(B)/gen/packages-found
	$(CC) -dumpspecs >$@

# Each bpf/NAME.bpf.c becomes NAME.skel.h, which embeds the object in the agent.
BPFTOOL ?= $(firstword $(shell command -v bpftool) /usr/sbin/bpftool)
BPF_CFLAGS := -target bpf -mcpu=v3 -O2 -g -std=gnu23 -I. -D__TARGET_ARCH_x86 -D__x86_64__ \
	-idirafter /usr/include/x86_64-linux-gnu -Wall -Wextra -Werror -Wshadow

# Linking drops the DWARF, and keeps the BTF that loading needs.
$(B)/bpf/%.bpf.o: bpf/%.bpf.c | $(B)/gen/packages-found
	@mkdir -p $(@D)
	$(CLANG) $(BPF_CFLAGS) -MD -MP -MT $@ -MF $(@:.o=.d) -c $< -o $@.full
	$(BPFTOOL) gen object $@ $@.full

$(B)/gen/%.skel.h: $(B)/bpf/%.bpf.o
	$(BPFTOOL) gen skeleton $< name $*_bpf >$@

$(B)/gen/commands.inc: report/commands | $(B)/gen/packages-found
	printf 'COMMAND(%s)\n' $(COMMANDS) >$@

$(B)/gen/profile.pb-c.h: report/pprof/profile.proto | $(B)/gen/packages-found
	protoc-c --proto_path=$(<D) --c_out=$(@D) $<

# `lookback` opens these libraries at their first call (report/lazy/bind.h). Its stubs define every
# function that it uses of them, so the linker's --as-needed leaves them out.
LAZY_LIBRARIES := curl debuginfod archive capstone dw elf lzma deflate z
library_file = $(shell $(CC) -print-file-name=lib$1.so)
soname = $(shell objdump -p $(call library_file,$1) | sed -n 's/^ *SONAME *//p')

$(B)/gen/lazy.inc: $(call objects,$(REPORT_SOURCES)) $(B)/liblookback.a mk/generate.mk
	nm --undefined-only --format=just-symbols $(filter-out %.mk,$^) | sort -u >$@.used
	($(foreach name,$(LAZY_LIBRARIES),nm -D --defined-only $(call library_file,$(name)) | \
		sed -n 's/.* T \([^@]*\).*/\1/p' | sort -u | comm -12 - $@.used | \
		sed 's/^/LAZY $(call soname,$(name)), /';)) >$@

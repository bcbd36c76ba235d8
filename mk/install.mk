# `make install` (PREFIX, DESTDIR) copies files and starts nothing. `make deb` packs the same files.
PREFIX ?= /usr/local
SYSCONFDIR ?= /etc
UNITDIR ?= $(PREFIX)/lib/systemd/system
SHARE = $(DESTDIR)$(PREFIX)/share
CONFIG = $(DESTDIR)$(SYSCONFDIR)/lookback/agent.conf
SERVICES := $(wildcard deploy/*/*.service)
INSTALL_DATA := install -D -m 644

.PHONY: man install deb

# A command's manual page is its --help, but lookback-agent(8) covers `agent` and `record`.
MAN_PAGES := $(patsubst %,$(B)/man/lookback-%.1,$(filter-out agent version,$(COMMANDS)))
man: $(MAN_PAGES)

$(B)/man/lookback-%.1: $(B)/lookback docs/man/from-help.awk
	@mkdir -p $(@D)
	$< $* --help | awk -f docs/man/from-help.awk -v command=$* -v version=$(VERSION) \
		-v summary="$$($< --help | sed -n 's/^  $*  *//p')" >$@

$(B)/man/lookback-record.1:
	@mkdir -p $(@D)
	echo .so man8/lookback-agent.8 >$@

# The docs keep the checkout's layout, so that their links work.
install: all
	install -D -t $(DESTDIR)$(PREFIX)/bin $(B)/lookback $(B)/lookback-agent
	$(INSTALL_DATA) -t $(SHARE)/man/man1 docs/man/lookback.1 $(MAN_PAGES)
	$(INSTALL_DATA) -t $(SHARE)/man/man8 docs/man/lookback-agent.8
	$(INSTALL_DATA) report/completion.sh $(SHARE)/bash-completion/completions/lookback
	$(INSTALL_DATA) -t $(SHARE)/doc/lookback LICENSE README.md
	$(INSTALL_DATA) -t $(SHARE)/doc/lookback/docs docs/*.md
	$(INSTALL_DATA) -t $(SHARE)/doc/lookback/docs/images docs/images/*
	ln -sfn ../../lookback $(SHARE)/doc/lookback/deploy
	$(INSTALL_DATA) -t $(SHARE)/lookback/container deploy/container/*.yaml
	$(INSTALL_DATA) -t $(SHARE)/lookback/clickhouse deploy/clickhouse/*.sql
	install -t $(SHARE)/lookback/clickhouse deploy/clickhouse/*.sh
	$(INSTALL_DATA) deploy/systemd/lookback.sysusers $(DESTDIR)$(PREFIX)/lib/sysusers.d/lookback.conf
	$(INSTALL_DATA) -t $(DESTDIR)$(UNITDIR) $(SERVICES)
	sed -i 's|/usr/bin/|$(PREFIX)/bin/|; s|/etc/lookback/|$(SYSCONFDIR)/lookback/|' \
		$(addprefix $(DESTDIR)$(UNITDIR)/,$(notdir $(SERVICES)))
	[ -e $(CONFIG) ] || $(INSTALL_DATA) deploy/agent.conf $(CONFIG)

deb: all
	$(RM) -r $(B)/deb
	$(MAKE) install DESTDIR=$(B)/deb PREFIX=/usr SYSCONFDIR=/etc UNITDIR=/lib/systemd/system
	deploy/debian/pack.sh $(B)/deb $(VERSION) $(B)/lookback_$(VERSION)_amd64.deb \
		$(foreach name,$(LAZY_LIBRARIES),$(call soname,$(name)))

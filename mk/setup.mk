# The targets that start from a fresh Debian 12. Each installs what it lacks and then runs make
# again, because this one has already asked pkg-config for libraries that were not there.
JOBS := $(shell nproc)
# After sudo, plain `make` must still be able to write to the build.
GIVE_BACK := trap '[ -z "$$SUDO_UID" ] || chown -hR --reference=. $(B)' EXIT;

.PHONY: setup demo test
setup:
	@mk/setup.sh build

demo:
	@mk/setup.sh build
	@echo "Building..."
	@$(GIVE_BACK) $(MAKE) -s -j$(JOBS) all
	$(B)/lookback record -o $(B)/demo.data -- g++ -O2 -c tests/demo.cc -o /dev/null
	$(B)/lookback report -i $(B)/demo.data --stdio --no-pager -g none --percent-limit 15
	@echo "Explore it with: $(B)/lookback report -i $(B)/demo.data"

test:
	@mk/setup.sh build test
	@$(GIVE_BACK) B=$(B) tests/run.sh guest host unit

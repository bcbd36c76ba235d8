# `make lint` checks everything, and `make lint FILES="a.c b.py"` only those files or folders.
# `make format` takes FILES too.
FILES ?= .ci agent bpf deploy docs include lib mk report tests
lint_files = $(sort $(shell find $(FILES) -type f $1 -not -path '*/node_modules/*'))
LINT_C = $(call lint_files,\( -name '*.[ch]' -o -name '*.cc' \))
LINT_PYTHON = $(call lint_files,-name '*.py')
LINT_SHELL = $(sort $(call lint_files,-name '*.sh') \
	$(shell grep -rIlE '^#!/bin/(ba)?sh' $(FILES) --exclude='*.*' --exclude-dir=node_modules))
LINT_PAGE = $(call lint_files,-name '*.js')

# A bound on the paths that the analyzer follows in one function keeps it to a second a file.
TIDY_FLAGS := -Xclang -analyzer-config -Xclang max-nodes=15000
tidy_flags = $(if $(filter bpf/%,$1),$(BPF_CFLAGS),$(PROJECT_CFLAGS) $(CLANG_WARNINGS))

.PHONY: lint format lint-format lint-tidy lint-python lint-shell lint-page
lint: lint-format lint-tidy lint-python lint-shell lint-page

format:
	$(if $(LINT_C),@clang-format-$(LLVM) -i $(LINT_C))
lint-format:
	$(if $(LINT_C),@clang-format-$(LLVM) --dry-run -Werror $(LINT_C))

lint-tidy: $(addprefix tidy/,$(filter %.c,$(LINT_C)))
tidy/%: | $(GENERATED)
	@clang-tidy-$(LLVM) --quiet $* -- $(call tidy_flags,$*) $(TIDY_FLAGS) -fno-caret-diagnostics

lint-python:
	$(if $(LINT_PYTHON),@$(PYTHON) -m flake8 $(LINT_PYTHON) && $(PYTHON) -m mypy $(LINT_PYTHON))
lint-shell:
	$(if $(LINT_SHELL),@shellcheck $(LINT_SHELL))
lint-page: $(if $(LINT_PAGE),report/html/node_modules/.package-lock.json)
	$(if $(LINT_PAGE),@npm --prefix report/html --silent run lint)
report/html/node_modules/.package-lock.json: report/html/package-lock.json
	@npm --prefix report/html --silent ci

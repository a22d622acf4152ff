# The front door; CMake does the building. Each target first installs the Debian packages that it
# lacks, from scripts/packages.txt.
#
#   make            build/sonde and its libraries
#   make install    into PREFIX (default /usr/local), under DESTDIR if given; also make uninstall
#   make deb        a Debian package in build/, or in DEB_FOLDER
#   make demo       record the example and print its summary
#   make test       unit tests, then end-to-end tests; WERROR=ON makes warnings errors
#   make bench      measure against the peers; ONLY=name[,name] picks, ROUNDS=n repeats
#   make lint       every static check; ONLY=name[,name] picks checks, FILES="path..." files
#   make format     rewrite the sources in the project's style; FILES="path..." picks
#   make sanitize   unit tests and real recordings under each sanitizer; ONLY=preset[,preset] picks
#   make fuzz       fuzz each parser for SECONDS=600; ONLY=target[,target] picks
#   make clean      remove what was built

BUILD ?= build
WERROR ?= OFF
DEB_FOLDER ?= $(BUILD)
export PREFIX ?= /usr/local
PYTHON := /usr/bin/python3
INSTALL := scripts/install-packages.sh
NODE_TOOLS := node_modules/.package-lock.json

.PHONY: all install uninstall deb demo test bench lint format sanitize sanitizer-builds fuzz clean
# apt and Ninja each take a lock, and Ninja is parallel by itself.
.NOTPARALLEL:

all:
	@$(INSTALL) build
	@test -f $(BUILD)/build.ninja || cmake --preset default -B $(BUILD) -DBUILD_TESTING=OFF
	cmake --build $(BUILD)

install: all
	@packaging/prefix.sh install "$(BUILD)"

uninstall:
	@packaging/prefix.sh uninstall

deb: all
	@$(INSTALL) deb
	@packaging/deb.sh "$(BUILD)" "$(DEB_FOLDER)"

demo: all $(BUILD)/spellcheck
	$(BUILD)/sonde record -o $(BUILD)/demo.sonde -- $(BUILD)/spellcheck

test:
	@$(INSTALL) build unit e2e deb
	cmake --preset default -B $(BUILD) -DBUILD_TESTING=ON -DSONDE_WERROR=$(WERROR)
	cmake --build $(BUILD)
	ctest --test-dir $(BUILD) --parallel $$(nproc) --output-on-failure --no-tests=error
	SONDE_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest tests/e2e

bench: all
	@$(INSTALL) bench
	$(PYTHON) -m bench --build $(BUILD) $(if $(ONLY),--only $(ONLY)) $(if $(ROUNDS),--rounds $(ROUNDS))

lint:
	@$(INSTALL) build unit lint
	@$(MAKE) --silent $(NODE_TOOLS)
	scripts/lint.sh $(ONLY)

format:
	@$(INSTALL) lint
	@$(MAKE) --silent $(NODE_TOOLS)
	scripts/format.sh

sanitize:
	@$(INSTALL) build unit
	@$(MAKE) --no-print-directory $(BUILD)/spellcheck
	scripts/sanitize.sh $(BUILD)/spellcheck $(ONLY)

sanitizer-builds:
	@$(INSTALL) build unit
	scripts/sanitize.sh --build-only $(ONLY)

fuzz:
	@$(INSTALL) build unit
	cmake --preset asan-ubsan
	cmake --build build-asan-ubsan --target fuzz
	scripts/fuzz.sh $(or $(SECONDS),600) $(ONLY)

clean:
	rm -rf $(BUILD) $(addprefix build-,asan ubsan asan-ubsan tsan strict-gcc strict-clang)

# Only the checks of web/ need these. Building never does.
$(NODE_TOOLS): package-lock.json
	npm ci

$(BUILD)/spellcheck: examples/spellcheck.c
	@mkdir -p $(@D)
	$(CC) -O2 -g -pthread $< -o $@

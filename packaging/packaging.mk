# make install | uninstall   under PREFIX, staged in DESTDIR; LIBDIR and PYTHONDIR place the libraries and the package
# make dist | deb | wheel    a source archive, a Debian package or a Python wheel, in build/dist

LIBDIR ?= $(PREFIX)/lib
WHEEL_PYTHON ?= $(BUILD)/wheel/venv/bin/python
INSTALLED := all $(BUILD)/koshi.schema.json $(BUILD)/koshi.1
INSTALLER = BUILD="$(BUILD)" VERSION=$(VERSION) LIBRARIES="$(strip $(LIBRARIES))"
PLACES = DESTDIR="$(DESTDIR)" PREFIX="$(PREFIX)" LIBDIR="$(LIBDIR)" PYTHONDIR="$(PYTHONDIR)"

.PHONY: install uninstall dist deb wheel lint-packaging
lint: lint-packaging

install: $(INSTALLED) $(if $(PYTHONDIR),$(PACKAGE_SOURCES))
	@$(INSTALLER) $(PLACES) packaging/install.sh

uninstall:
	@$(PLACES) packaging/install.sh --remove

deb: $(INSTALLED) $(PACKAGE_SOURCES)
	@$(INSTALLER) packaging/deb.sh

dist:
	@mkdir -p $(BUILD)/dist
	git archive --prefix=koshi-$(VERSION)/ -o $(BUILD)/dist/koshi-$(VERSION).tar.gz HEAD

# auditwheel copies in the libraries that a bare system lacks, and names the oldest C library that will do.
wheel: $(filter $(BUILD)/wheel/%,$(WHEEL_PYTHON))
	@rm -rf $(BUILD)/wheel/plain
	$(WHEEL_PYTHON) -m pip wheel --quiet --no-deps -w $(BUILD)/wheel/plain .
	PATH="$(abspath $(dir $(WHEEL_PYTHON))):$$PATH" $(WHEEL_PYTHON) -m auditwheel repair -w $(BUILD)/dist \
	    $(BUILD)/wheel/plain/*.whl

$(BUILD)/wheel/venv/bin/python:
	$(HOST_PYTHON) -m venv $(BUILD)/wheel/venv
	$@ -m pip install --quiet auditwheel patchelf

$(BUILD)/koshi.1: packaging/manual.awk packaging/koshi.1.in $(BUILD)/koshi
	@$(BUILD)/koshi --help | awk -v version=$(VERSION) -f $< - packaging/koshi.1.in >$@

lint-packaging:
	shellcheck packaging/*.sh packaging/completion/koshi.bash

# The libraries and the Python package. Included by the top Makefile.
#
# build/libkoshi.a has every internal symbol, for the program and the tests; build/include and build/lib are for users.

VERSION := $(shell sed -n 's/^\#define KOSHI_VERSION "\(.*\)"/\1/p' solver/job.h)
SONAME := libkoshi.so.$(firstword $(subst ., ,$(VERSION)))
OBJCOPY ?= objcopy
HOST_PYTHON ?= python3
PUBLIC_HEADER := $(BUILD)/include/koshi.h
PUBLIC_LIBRARIES := $(BUILD)/lib/libkoshi.a $(BUILD)/lib/libkoshi.so
PACKAGE := $(BUILD)/python/koshi
PACKAGE_SOURCES := $(patsubst datalib/python/%,$(BUILD)/python/%,$(wildcard datalib/python/koshi/*.py*)) \
    $(PACKAGE)/py.typed $(PACKAGE)/_kinds.py

.PHONY: libraries python lint-python
libraries: $(PUBLIC_HEADER) $(PUBLIC_LIBRARIES)
python: $(PACKAGE_SOURCES) $(PACKAGE)/libkoshi.so $(PACKAGE)/koshi
ifeq ($(SYSTEM),posix)
all: libraries
test-programs system-test conformance: libraries python
endif
lint: lint-python

# Users get one header that stands alone.
$(PUBLIC_HEADER): solver/koshi.h common/status.h
	@mkdir -p $(@D) && awk 'NR == FNR { if (/^typedef/) on = 1; if (on) type = type $$0 "\n"; if (/^}/) on = 0; next } \
	    /^#include "common\/status.h"/ { printf "%s", type; next } 1' common/status.h $< >$@

# One object, in which only the functions of koshi.h stay global, so that no other name can clash with a user's.
$(BUILD)/lib/koshi.o: $(BUILD)/libkoshi.a solver/koshi.h
	@mkdir -p $(@D) && echo "link $(@D)"
	@$(CC) -r -nostdlib -o $@ -Wl,--whole-archive $<
	@$(OBJCOPY) $$(sed -n 's/^KOSHI_API [^(]*[ *]\(koshi_[a-z_]*\)(.*/-G \1/p' solver/koshi.h) $@

$(BUILD)/lib/libkoshi.a: $(BUILD)/lib/koshi.o
	@rm -f $@ && $(AR) qcs $@ $<

$(BUILD)/lib/libkoshi.so: $(BUILD)/lib/koshi.o
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) -Wl,-z,nodelete -o $@ $< $(LIBRARIES)
	@ln -sf libkoshi.so $(@D)/$(SONAME)

$(BUILD)/koshi.schema.json: $(BUILD)/koshi
	@$< schema >$@

$(PACKAGE)/_kinds.py: datalib/python/generate.py $(BUILD)/koshi.schema.json
	@mkdir -p $(@D) && $(HOST_PYTHON) $^ $@

$(PACKAGE)/%: datalib/python/koshi/%
	@mkdir -p $(@D) && cp $< $@

$(PACKAGE)/py.typed:
	@mkdir -p $(@D) && : >$@

$(PACKAGE)/libkoshi.so: $(BUILD)/lib/libkoshi.so
$(PACKAGE)/koshi: $(BUILD)/koshi
$(PACKAGE)/libkoshi.so $(PACKAGE)/koshi:
	@mkdir -p $(@D) && rm -f $@ && cp $^ $@ && $(OBJCOPY) --strip-unneeded $@

lint-python: $(PACKAGE_SOURCES)
	$(PYTHON) -m mypy --strict --cache-dir $(BUILD)/mypy $(PACKAGE) datalib/python/generate.py \
	    $(wildcard packaging/*.py docs/*.py examples/library/*.py)

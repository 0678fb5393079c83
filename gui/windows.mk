# make windows       cross-builds build/koshi-windows.zip with MinGW-w64
# make windows-test  runs what is in it under Wine
# On Windows itself, `make zip` packs the same, and `make mpi` builds koshi-mpi.exe with MS-MPI.

WINDOWS_HOST ?= x86_64-w64-mingw32
# Debian has a compiler for each model of threads, and GEOS must be linked by the kind that compiled it.
WINDOWS_CC ?= $(WINDOWS_HOST)-gcc-posix
WINDOWS_LIBRARIES ?= $(BUILD)/windows-libraries
WINDOWS_ZIP ?= $(BUILD)/koshi-windows.zip

.PHONY: windows windows-test zip mpi lint-windows
lint: lint-windows
WINDOWS_CHECKS := $(patsubst %.c,$(BUILD)/%.tidy,$(call find,$(FOLDERS) gui,*_windows.c))
lint-windows: $(if $(wildcard /usr/$(WINDOWS_HOST)/include/windows.h),$(WINDOWS_CHECKS))
	$(if $^,,@echo "skipped: *_windows.c cannot be checked without MinGW's headers")
	shellcheck gui/windows_libraries.sh

# The C runtime there gives handles as integers.
$(WINDOWS_CHECKS): TIDY_FLAGS += --target=$(WINDOWS_HOST) -isystem /usr/$(WINDOWS_HOST)/include -Icommon/windows
$(WINDOWS_CHECKS): TIDY_OPTIONS := --checks=-performance-no-int-to-ptr

windows: $(WINDOWS_LIBRARIES)/lib/liblapack.a
	@$(MAKE) --no-print-directory zip BUILD=$(BUILD)/windows CC="$(WINDOWS_CC)" AR=$(WINDOWS_HOST)-ar HDF5=0 LAPACK=-llapack \
	    CFLAGS=-O2 CPPFLAGS="-isystem $(WINDOWS_LIBRARIES)/include -DZIP_STATIC" LDFLAGS="-s -L$(WINDOWS_LIBRARIES)/lib" \
	    GEOS_LIBRARIES="-lgeos_c -lgeos -lstdc++" WINDOWS_LIBRARIES=$(WINDOWS_LIBRARIES) WINDOWS_ZIP=$(WINDOWS_ZIP)

$(WINDOWS_LIBRARIES)/lib/liblapack.a:
	@for tool in $(addprefix $(WINDOWS_HOST)-,gcc-posix g++-posix gfortran) dpkg-source autoreconf libtoolize cmake zip; do \
	    command -v $$tool >/dev/null || { \
	    echo "$$tool is missing; docs/windows.md lists the packages to install" >&2; exit 1; }; done
	gui/windows_libraries.sh $(WINDOWS_HOST) $(WINDOWS_LIBRARIES)

windows-test: windows $(BUILD)/koshi
	@WINDOWS_CC="$(WINDOWS_CC)" $(RUN_PYTHON) -m pytest -q -rs -p no:cacheprovider tests/system/wine_windows.py

ifeq ($(SYSTEM),windows)
all zip: $(PUBLIC_HEADER) $(BUILD)/koshi.dll

$(BUILD)/koshi.def: solver/koshi.h
	@{ echo LIBRARY koshi.dll && echo EXPORTS && sed -n 's/^KOSHI_API [^(]*[ *]\(koshi_[a-z_]*\)(.*/\1/p' $<; } >$@

$(BUILD)/koshi.dll: $(BUILD)/koshi.def $(BUILD)/libkoshi.a
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared $(STATIC) -o $@ $^ -Wl,--out-implib,$(BUILD)/libkoshi.dll.a $(LIBRARIES)

mpi: $(BUILD)/koshi-mpi.exe
$(BUILD)/koshi-mpi.exe: $(BUILD)/solver/mpi/ranks.o $(PROGRAM_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libkoshi.a
	@echo "link $@"
	@$(CC) $(CFLAGS) $(PROGRAM_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) -lmsmpi

STAGE := $(BUILD)/stage/koshi
zip: $(BUILD)/koshi.exe $(BUILD)/koshi-gui.exe
	@rm -rf $(STAGE) $(WINDOWS_ZIP) && mkdir -p $(STAGE)/include $(STAGE)/lib
	@cp -r $(filter %.exe %.dll,$^) examples docs $(wildcard README.md CHANGELOG.md LICENSE $(WINDOWS_LIBRARIES)/licences) $(STAGE)
	@cp $(PUBLIC_HEADER) $(STAGE)/include && cp $(BUILD)/libkoshi.dll.a $(BUILD)/koshi.def $(STAGE)/lib
	@cd $(dir $(STAGE)) && zip -qr $(abspath $(WINDOWS_ZIP)) koshi -x '*-results*' '*/koshi-runs/*' '*/__pycache__/*'
	@echo "zip  $(WINDOWS_ZIP)"
endif

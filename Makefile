# make            build build/koshi and the launcher; installs nothing
# make test       unit, physics and command-line tests
# make windows    cross-build build/koshi-windows.zip; windows-test runs it under Wine
# make conformance | soak | bench | lint | sanitize | coverage | format | docs | pictures | install | install-ofd-links | clean
#
# CUDA, OpenCL, HDF5, libcerf, GEOS, libzip and libmicrohttpd are used when found; CUDA=0, OPENCL=0, HDF5=0, CERF=0, GEOS=0,
# LIBZIP=0 or GUI=0 leaves one out.
# CUDA_ARCHS is native (the cards that are here), all, or a list such as "80 90".

BUILD ?= build
PREFIX ?= /usr/local
REFERENCE ?= ../shared/reference
# -g1 gives backtraces their lines, and compiles in three quarters of the time of -g.
CFLAGS ?= -O2 -g1
MACHINE := $(shell $(CC) -dumpmachine)
SYSTEM ?= $(if $(findstring mingw,$(MACHINE)),windows,posix)
OPENMP ?= 1
PYTHON ?= build/venv/bin/python

have_header = $(shell $(CC) $(CPPFLAGS) $(2) -E -include $(1) -x c /dev/null >/dev/null 2>&1 && echo 1)
# $(call builds,HEADER,STATEMENTS,FLAGS) is 1 if a program of those statements compiles and links.
builds = $(shell mkdir -p $(BUILD)/probes && echo 'int main(void) { $(2); return 0; }' | $(CC) $(CPPFLAGS) -include $(1) \
    -Werror=implicit-function-declaration -x c - -x none -o $(BUILD)/probes/$$$$.exe $(LDFLAGS) $(3) >/dev/null 2>&1 && echo 1; \
    rm -f $(BUILD)/probes/$$$$.exe)
# $(call leave_out_unless,SWITCH,WORKS,NAME,FAULT) sets SWITCH to 1 or to nothing, unless the user has. A part that is found
# but has a fault says so every time, and those that are not found when the configuration changes.
define leave_out_unless
$(if $(filter undefined,$(origin $(1))),$(if $(2),$(eval $(1) := 1), \
    $(if $(4),$(info building without $(3): $(4)),$(eval NOT_FOUND += $(3)))))$(eval override $(1) := $(filter 1,$($(1))))
endef
OPENCL_PROBE := (void)sizeof(&clEnqueueFillBuffer)
$(call leave_out_unless,OPENCL,$(call builds,CL/cl.h,$(OPENCL_PROBE),-DCL_TARGET_OPENCL_VERSION=120),OpenCL,$(if \
    $(call have_header,CL/cl.h),its headers are older than version 1.2))
HDF5_FLAGS := $(if $(filter 0,$(HDF5)),,$(shell pkg-config --cflags --libs hdf5 2>/dev/null))
$(call leave_out_unless,HDF5,$(if $(HDF5_FLAGS),$(call builds,hdf5.h,H5open(),$(HDF5_FLAGS))),HDF5,$(if \
    $(HDF5_FLAGS),the library that pkg-config names does not link))
$(call leave_out_unless,CERF,$(call builds,cerf.h,void *volatile found = re_w_of_z,-lcerf -lm),libcerf)
GEOS_LIBRARIES ?= -lgeos_c
$(call leave_out_unless,GEOS,$(call builds,geos_c.h,GEOSMakeValidParams_create_r(0),$(GEOS_LIBRARIES)),GEOS,$(if \
    $(call have_header,geos_c.h),it is older than version 3.10))
$(call leave_out_unless,LIBZIP,$(call builds,zip.h,zip_discard(0),-lzip -lz),libzip)
include kernels/device/cuda.mk

ifeq ($(SYSTEM),windows)
EXE := .exe
SYSTEM_PREPROCESS := -Icommon/windows -D_POSIX_THREAD_SAFE_FUNCTIONS -DYAML_DECLARE_STATIC
# GCC spills AVX registers as if the stack were aligned for them, which on Windows it is not; and it judges formats
# by Microsoft's printf, though MinGW's own is linked.
SYSTEM_FLAGS := -Wa,-muse-unaligned-vector-move -Wno-format
# Programs start in entry_windows.c, need no DLL but the system's, and have the stack that Linux gives.
STATIC ?= -static
PROGRAM_FLAGS := -municode $(STATIC) -Wl,--stack,8388608
else
SYSTEM_FLAGS := -fPIC -fvisibility=hidden
endif

PREPROCESS := -I. -D_GNU_SOURCE $(SYSTEM_PREPROCESS) $(if $(CUDA),-DKOSHI_WITH_CUDA $(CUDA_INCLUDE)) $(if $(OPENCL),-DKOSHI_WITH_OPENCL) \
    $(if $(HDF5),-DKOSHI_WITH_HDF5 $(patsubst -I%,-isystem %,$(shell pkg-config --cflags hdf5))) $(CPPFLAGS)
WARNINGS := -Wall -Wextra -Wshadow -Wno-missing-field-initializers $(if $(WERROR),-Werror)
THREAD_FLAGS := $(if $(filter 1,$(OPENMP)),-fopenmp,-fopenmp-simd -pthread)
COMPILE := $(CC) -std=c11 $(THREAD_FLAGS) $(SYSTEM_FLAGS) -fno-math-errno $(PREPROCESS) $(WARNINGS) $(CFLAGS)
# Debian's archives of the reference LAPACK are linked in, so nothing of it is needed at run time. Elsewhere, LAPACK
# names the system's library.
LAPACK ?= $(or $(if $(filter posix,$(SYSTEM)),$(wildcard $(addprefix /usr/lib/$(firstword $(subst -, ,$(MACHINE)))-linux-gnu/, \
    lapack/liblapack.a blas/libblas.a))),-llapack -lblas)
LIBRARIES := $(THREAD_FLAGS) $(filter-out %.a,$(LAPACK)) -lyaml -lpng $(if $(CERF),-lcerf) $(if $(GEOS),$(GEOS_LIBRARIES)) \
    $(if $(LIBZIP),-lzip) -lz $(if $(filter posix,$(SYSTEM)),-ldl) -lm $(if $(HDF5),$(shell pkg-config --libs hdf5)) $(LDLIBS)

# Each *.simd.c file is built once per instruction set; common/simd.h picks one at run time.
SIMD_portable :=
ifneq ($(findstring x86_64,$(MACHINE)),)
SIMD_avx2 := -mavx2 -mfma -mbmi2 -mpopcnt
SIMD_avx512 := $(SIMD_avx2) -mavx512f -mavx512bw -mavx512dq -mavx512vl -mprefer-vector-width=512
CAN_EMULATE := $(CUDA)
endif
SIMD_LEVELS := portable avx2 avx512

# Files named *_posix.c and *_windows.c belong to one system, and those under mpi/ to koshi-mpi.
find = $(sort $(shell find $(wildcard $(1)) -name '$(2)'))
for_system = $(filter-out $(filter-out %_$(SYSTEM).c,%_posix.c %_windows.c),$(1))
FOLDERS := common kernels parser mesher postproc solver datalib
# main.c goes last: on Windows a weak symbol stays null if it is used before it is defined.
PROGRAM_SOURCES := $(filter-out %/main.c,$(call for_system,$(call find,solver/cli,*.c))) solver/cli/main.c
SIMD_SOURCES := $(call find,$(FOLDERS),*.simd.c)
SOURCES := $(filter-out solver/cli/% solver/mpi/% $(SIMD_SOURCES),$(call for_system,$(call find,$(FOLDERS),*.c)))
EMBEDDED := $(call find,postproc,*.css) $(call find,postproc,*.js) $(call find,solver,*.yaml) \
    $(patsubst %.cu,$(BUILD)/%.fatbin,$(call find,kernels,*.cu)) \
    $(patsubst %.cl,$(BUILD)/%.opencl,$(call find,kernels,*.cl))
# The GPU kernels take longest, so they start first.
OBJECTS := $(EMBEDDED:%=$(BUILD)/embedded/%.o) $(SOURCES:%.c=$(BUILD)/%.o) \
    $(foreach level,$(SIMD_LEVELS),$(SIMD_SOURCES:%.simd.c=$(BUILD)/%.$(level).o))

.PHONY: all clean install-ofd-links
.SECONDARY:
.DELETE_ON_ERROR:
all: $(BUILD)/koshi$(EXE)

# Everything is rebuilt when the flags, or the libraries found, change.
CONFIGURATION := $(COMPILE) $(NVCC_FLAGS) $(LIBRARIES)
ifneq ($(CONFIGURATION),$(file <$(BUILD)/configuration))
$(shell mkdir -p $(BUILD))
$(file >$(BUILD)/configuration,$(CONFIGURATION))
IS_NEW_CONFIGURATION := 1
endif

$(BUILD)/koshi$(EXE): $(PROGRAM_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libkoshi.a
	@echo "link $@"
	@$(CC) $(CFLAGS) $(PROGRAM_FLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/libkoshi.a: $(OBJECTS)
	@rm -f $@ && $(AR) qcs $@ $^

$(BUILD)/%.o: %.c $(BUILD)/configuration
	@mkdir -p $(@D) && echo "cc   $<"
	@$(COMPILE) -MMD -MP -c -o $@ $<

# One object with the routines that it calls, whose names are then local: libkoshi.a stands alone, and clashes with none.
ifneq ($(filter %.a,$(LAPACK)),)
$(BUILD)/common/linear_algebra.o: common/linear_algebra.c $(filter %.a,$(LAPACK)) $(BUILD)/configuration
	@mkdir -p $(@D) && echo "cc   $<"
	@$(COMPILE) -MMD -MP -MF $(@:.o=.d) -MT $@ -c -o $@.own $<
	@$(CC) -r -nostdlib -o $@ $@.own $(filter %.a,$(LAPACK)) && $(OBJCOPY) -w -G 'koshi_*' $@
endif

$(BUILD)/kernels/device/cuda.o: COMPILE += $(CUDA_BUILD)
$(BUILD)/common/formula.o $(BUILD)/tests/unit/test_special.o: COMPILE += $(if $(CERF),-DKOSHI_WITH_CERF)
IMPORTERS := $(if $(GEOS),-DKOSHI_WITH_GEOS) $(if $(LIBZIP),-DKOSHI_WITH_LIBZIP)
$(BUILD)/parser/import/%.o: COMPILE += $(IMPORTERS)
$(BUILD)/parser/import/%.tidy: TIDY_FLAGS += $(IMPORTERS)

# Painting is full of loops over three axes, which -O2 leaves rolled.
$(patsubst %,$(BUILD)/mesher/%.o,cells/accurate cells/average cells/walk geometry/pieces geometry/solid): COMPILE += $(if $(filter -O2,$(CFLAGS)),-O3)

define simd_rule
$(BUILD)/%.$(1).o: %.simd.c $(BUILD)/configuration
	@mkdir -p $$(@D) && echo "cc   $$< ($(1))"
	@$(COMPILE) -O3 -ffp-contract=fast -fno-trapping-math -DKOSHI_SIMD_SUFFIX=$(1) $(SIMD_$(1)) -MMD -MP -c -o $$@ $$<
endef
$(foreach level,$(SIMD_LEVELS),$(eval $(call simd_rule,$(level))))

$(BUILD)/%.fatbin: %.cu $(BUILD)/configuration
	@mkdir -p $(@D)
ifdef CUDA
	@echo "nvcc $<"
	@$(NVCC) $(NVCC_FLAGS) $(if $(WERROR),-Werror all-warnings) -MMD -MP -MF $@.d --fatbin -o $@ $<
else
	@: >$@
endif

# The OpenCL driver compiles at run time, from one text with the includes resolved.
$(BUILD)/%.opencl: %.cl $(BUILD)/configuration
	@mkdir -p $(@D)
	@$(CC) -E -P -undef -nostdinc -x c -I. -DKOSHI_OPENCL_SOURCE -MMD -MP -MF $@.d -MT $@ -o $@ $<

symbol = koshi_embedded_$(subst .,_,$(notdir $(1)))
$(BUILD)/embedded/%.o: % common/embedded.S
	@mkdir -p $(@D)
	@$(CC) -c -DSYMBOL=$(call symbol,$<) -DSIZE_SYMBOL=$(call symbol,$<)_size -DPATH='"$<"' -o $@ common/embedded.S

install-ofd-links: $(BUILD)/koshi
	install -D $< $(DESTDIR)$(PREFIX)/bin/koshi
	for name in ofd ofd_cuda ofd_post; do ln -sf koshi $(DESTDIR)$(PREFIX)/bin/$$name; done

clean:
	rm -rf $(BUILD)

include kernels/fit/kernel_text.mk
include tests/tests.mk
include $(wildcard solver/mpi/*.mk datalib/*.mk gui/*.mk packaging/*.mk)
$(if $(and $(IS_NEW_CONFIGURATION),$(NOT_FOUND)),$(info building without what was not found: $(NOT_FOUND)))
-include $(shell find $(BUILD) -name '*.d' -not -path '*/venv/*' -not -path '$(BUILD)/windows*' \
    -not -path '$(BUILD)/coverage/*')

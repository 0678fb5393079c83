# make fuzz    runs each target of tests/support/fuzz_targets.c under libFuzzer and the sanitizers; needs clang.
# FUZZ_TARGETS and FUZZ_SECONDS say which, and for how long. Inputs that fail are kept in build/fuzz/TARGET/findings/.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_TARGETS ?= model ofd expression table stl dxf npy kicad gerber drill checkpoint recording
# Pointer overflow is left out: it counts adding zero to a null pointer, as every loop over an empty list does.
FUZZ_FLAGS := -O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize=pointer-overflow

.PHONY: fuzz fuzzer
fuzzer:
	$(MAKE) BUILD=$(BUILD)/fuzz CC="$(FUZZ_CC)" CUDA=0 OPENCL=0 HDF5=0 OPENMP=0 WERROR= CFLAGS="$(FUZZ_FLAGS)" \
	    $(BUILD)/fuzz/fuzzer

fuzz: fuzzer
	tests/fuzz/run.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)

$(BUILD)/fuzzer: $(BUILD)/tests/fuzz/fuzzer.o $(filter $(BUILD)/tests/support/fuzz_%,$(SUPPORT)) $(BUILD)/libkoshi.a
	@$(CC) $(CFLAGS) -fsanitize=fuzzer $(LDFLAGS) -o $@ $^ $(LIBRARIES)

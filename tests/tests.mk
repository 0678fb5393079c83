# Tests, checks and benchmarks. Included by the top Makefile.

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(call find,tests/unit,test_*.c))
SUPPORT := $(patsubst %.c,$(BUILD)/%.o,$(call find,tests/support,*.c))
EMULATOR := $(if $(CAN_EMULATE),$(BUILD)/emulator/libcuda.so.1)
EMULATOR_OBJECTS := $(patsubst %.cpp,$(BUILD)/%.o,$(call find,tests/emulator,*.cpp))
MOCKS := $(BUILD)/mocks/file_system.so $(if $(OPENCL),$(BUILD)/mocks/opencl/libOpenCL.so.1)
BENCH_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(call find,tests/bench,*.c))
LIST_SHAPES := $(BUILD)/tests/conformance/list_shapes
C_FILES := $(foreach ending,c h cu cuh cl cpp,$(call find,$(FOLDERS) gui examples tests,*.$(ending)))
KINDS = $(patsubst docs/keys-%.md,%,$(wildcard docs/keys-*.md))
RUN_PYTHON := KOSHI_BUILD=$(abspath $(BUILD)) PYTHONPATH=. $(PYTHON)

.PHONY: test test-programs unit-test system-test conformance soak bench sanitize coverage lint format docs pictures
test: unit-test system-test
test-programs: $(BUILD)/koshi $(UNIT_TESTS) $(EMULATOR) $(MOCKS) $(LIST_SHAPES)

$(UNIT_TESTS): %: %.o $(SUPPORT) $(BUILD)/libkoshi.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(LIBRARIES)

$(BENCH_PROGRAMS) $(LIST_SHAPES): %: %.o $(BUILD)/libkoshi.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

$(BUILD)/%.o: %.cpp $(BUILD)/configuration
	@mkdir -p $(@D) && echo "c++  $<"
	@$(CXX) -std=c++17 -fPIC -fno-strict-aliasing -O1 -g $(PREPROCESS) $(WARNINGS) -Wno-unknown-pragmas -MMD -MP -c -o $@ $<

$(BUILD)/emulator/libcuda.so.1: $(EMULATOR_OBJECTS)
	@mkdir -p $(@D)
	@$(CXX) -shared -Wl,-Bsymbolic -o $@ $^

$(BUILD)/mocks/%.so: tests/mocks/%.c $(BUILD)/configuration
	@mkdir -p $(@D) && echo "cc   $<"
	@$(CC) -std=c11 -shared -fPIC $(PREPROCESS) $(WARNINGS) -o $@ $< -ldl

$(BUILD)/mocks/opencl/libOpenCL.so.1: $(BUILD)/mocks/opencl_card.so
	@mkdir -p $(@D) && cp $< $@

# Programs named test_*_gpu run twice: on the CUDA emulator, which is slowest and so goes first, and on real GPUs.
unit-test: $(if $(EMULATOR),$(patsubst %,%.emulate,$(filter %_gpu,$(UNIT_TESTS)))) $(UNIT_TESTS:%=%.run)
%.run: %
	@$<
%.emulate: % $(EMULATOR)
	@LD_LIBRARY_PATH=$(BUILD)/emulator $<

system-test: $(BUILD)/koshi $(EMULATOR) $(MOCKS) $(LIST_SHAPES) unit-test
	@$(RUN_PYTHON) -m pytest -q -n auto -p no:cacheprovider tests/system $(PYTEST_FLAGS)

$(BUILD)/print_copper: $(BUILD)/tests/conformance/print_copper.o $(BUILD)/libkoshi.a
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES)

# DEVICE=cuda or DEVICE=opencl checks another back end. SKIP=ising leaves check_ising.py out.
conformance: $(BUILD)/koshi $(LIST_SHAPES) $(BUILD)/print_copper
	@set -e; for script in $(filter-out $(SKIP:%=tests/conformance/check_%.py),$(wildcard tests/conformance/check_*.py)); do \
	    $(RUN_PYTHON) $$script $(REFERENCE) --device $(or $(DEVICE),cpu); done

soak: $(BUILD)/koshi
	@$(RUN_PYTHON) -m pytest -q -p no:cacheprovider tests/system/soak_*.py

bench: $(BUILD)/koshi $(BENCH_PROGRAMS)
	@set -e; for script in tests/bench/bench_*.py; do $(RUN_PYTHON) $$script --device $(or $(DEVICE),cpu); done

sanitize:
	$(MAKE) BUILD=$(BUILD)/sanitize CUDA=0 OPENCL=0 \
	    CFLAGS="-O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -DKOSHI_QUICK_TESTS" unit-test

# Atomic counters would make the threaded loops crawl; without them a few counts come out negative, and gcovr warns.
# Left out are the tests that build a copy of the tree, those that cap the size of files, the counters' among them, and
# the one that lists the library's symbols, to which gcov adds its own.
COVERAGE := $(BUILD)/coverage
coverage:
	@mkdir -p $(COVERAGE) && find $(COVERAGE) -name '*.gcda' -delete
	$(MAKE) BUILD=$(COVERAGE) CUDA_ARCHS=$(PTX_ARCH) CFLAGS="-O1 --coverage -fprofile-update=single" \
	    PYTEST_FLAGS="--ignore tests/system/test_install.py -k 'not full_disk and not are_exported' $(PYTEST_FLAGS)" test
	@mkdir -p $(COVERAGE)/html
	gcovr $(addprefix --filter ,$(addsuffix /,$(FOLDERS) gui)) --gcov-ignore-parse-errors --print-summary \
	    --fail-under-line 90 --txt $(COVERAGE)/lines.txt --html-details $(COVERAGE)/html/ $(COVERAGE)

# A third of the paths that the analyser would try in each function, so that all of CI fits in half an hour.
TIDY_DEPTH := -Xclang -analyzer-config -Xclang max-nodes=75000
$(BUILD)/%.tidy: %.c .clang-tidy
	@mkdir -p $(@D)
	@clang-tidy --quiet $(TIDY_OPTIONS) $< -- -std=c11 -fopenmp $(PREPROCESS) $(TIDY_DEPTH) $(TIDY_FLAGS) >$@ 2>&1 || { cat $@; false; }

# The examples and the stored programs include <koshi.h>, as users do.
$(BUILD)/examples/library/%.tidy: TIDY_FLAGS += -Isolver
$(BUILD)/tests/compatibility/%.tidy: TIDY_FLAGS += -Isolver

lint: $(patsubst %.c,$(BUILD)/%.tidy,$(call for_system,$(filter %.c,$(C_FILES))))
	@clang-format --dry-run -Werror $(C_FILES)
	$(PYTHON) -m ruff check --quiet
	$(PYTHON) -m ruff format --quiet --check
	shellcheck quickstart .ci/run $(call find,kernels tests,*.sh)
	NODE_PATH=/usr/share/nodejs eslint --format unix $(call find,postproc gui,*.js)

format:
	@clang-format -i $(C_FILES)
	$(PYTHON) -m ruff format --quiet

docs: $(BUILD)/koshi
	for kind in $(KINDS); do $< keys $$kind >docs/keys-$$kind.md; done

pictures: all
	$(PYTHON) docs/pictures.py $(BUILD)/koshi $(BUILD)/pictures

-include tests/fuzz/fuzz.mk

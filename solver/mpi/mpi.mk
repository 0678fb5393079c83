# build/koshi-mpi, when mpicc is found; MPI=0 leaves it out. Included by the top Makefile.

MPICC ?= mpicc
# Open MPI and MPICH both answer -show. Only the flags are taken, so that one compiler builds everything.
MPI_FLAGS := $(if $(filter posix,$(SYSTEM)),$(if $(filter 0,$(MPI)),,$(shell $(MPICC) -show 2>/dev/null)))
MPI_INCLUDE := $(patsubst -I%,-isystem %,$(filter -I%,$(MPI_FLAGS)))
MPI_LIBRARIES := $(filter -L% -l% -Wl% -pthread,$(MPI_FLAGS))

MPI_WORKS := $(if $(MPI_FLAGS),$(call builds,mpi.h,MPI_Finalize(),$(MPI_INCLUDE) $(MPI_LIBRARIES)))
$(call leave_out_unless,MPI,$(MPI_WORKS),koshi-mpi,$(if $(MPI_FLAGS),the MPI library that $(MPICC) names does not link))

ifneq ($(MPI_WORKS),)
all test-programs system-test: $(BUILD)/koshi-mpi

$(BUILD)/koshi-mpi: $(BUILD)/solver/mpi/ranks.o $(PROGRAM_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/libkoshi.a
	@echo "link $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(LIBRARIES) $(MPI_LIBRARIES)

$(BUILD)/solver/mpi/ranks.o: COMPILE += $(MPI_INCLUDE)
$(BUILD)/solver/mpi/ranks.tidy: TIDY_FLAGS += $(MPI_INCLUDE)

install-ofd-links: install-ofd-mpi-links
.PHONY: install-ofd-mpi-links
install-ofd-mpi-links: $(BUILD)/koshi-mpi
	install -D $< $(DESTDIR)$(PREFIX)/bin/koshi-mpi
	for name in ofd_mpi ofd_cuda_mpi; do ln -sf koshi-mpi $(DESTDIR)$(PREFIX)/bin/$$name; done
else
$(BUILD)/solver/mpi/ranks.tidy:
	@echo "skipped: solver/mpi/ranks.c cannot be checked without MPI"
endif

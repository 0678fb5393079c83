# Finds the CUDA Toolkit, and chooses the GPUs to compile for. Included by the top Makefile.

NVCC ?= $(or $(shell command -v nvcc),$(wildcard /usr/local/cuda/bin/nvcc))
ifneq ($(and $(NVCC),$(filter 1,$(if $(filter undefined,$(origin CUDA)),1,$(CUDA)))),)
# The probe takes a second, so its answer stands until one of the two compilers changes.
CUDA_PROBE := $(BUILD)/probes/cuda-$(firstword $(shell { echo '$(NVCC)' "$$NVCC_PREPEND_FLAGS" "$$NVCC_CCBIN"; \
    $(NVCC) --version; gcc --version; cat kernels/device/probe_cuda.sh; } 2>&1 | cksum))
$(eval $(if $(wildcard $(CUDA_PROBE)/found),,$(shell mkdir -p $(CUDA_PROBE) && kernels/device/probe_cuda.sh '$(NVCC)' $(CUDA_PROBE) \
    >$(CUDA_PROBE).new && mv $(CUDA_PROBE).new $(CUDA_PROBE)/found)))
$(eval $(file <$(CUDA_PROBE)/found))
endif
ifneq ($(and $(filter 1,$(CUDA)),$(if $(CUDA_HEADERS),,missing)),)
$(error CUDA=1, but $(or $(CUDA_FAULT),there is no nvcc))
endif
$(call leave_out_unless,CUDA,$(CUDA_HEADERS),CUDA,$(CUDA_FAULT))
# Naming a folder that the compiler searches anyway, such as /usr/include, would break the C++ library's #include_next.
CUDA_INCLUDE := $(if $(CUDA),$(if $(filter /usr/include,$(CUDA_HEADERS)),,-isystem $(CUDA_HEADERS)))

# Machine code for one generation also runs on its later cards (sm_80 on 86 and 89), and a driver compiles the PTX of the
# last for any card after it. With no card here there is PTX alone, for the oldest. A package goes to other
# machines, so it has them all.
generations = $(filter $(1),$(filter-out 5% 6% 70 72,$(CUDA_KNOWN_ARCHS)))
CUDA_ARCHS ?= $(if $(filter deb zip,$(MAKECMDGOALS)),all,native)
ifeq ($(CUDA_ARCHS),native)
CARDS := $(if $(CUDA),$(subst .,,$(shell nvidia-smi --query-gpu=compute_cap --format=csv,noheader 2>/dev/null)))
MACHINE_CODE := $(call generations,$(CARDS))
else ifeq ($(CUDA_ARCHS),all)
MACHINE_CODE := $(call generations,75 80 90 100 110 120)
else
MACHINE_CODE := $(strip $(CUDA_ARCHS))
endif
PTX_ARCH := $(or $(lastword $(MACHINE_CODE)),75)
NVCC_FLAGS := -std=c++17 -O3 -I. -lineinfo --threads 0 -Xfatbin -compress-all \
    $(foreach arch,$(MACHINE_CODE),-gencode arch=compute_$(arch),code=sm_$(arch)) \
    -gencode arch=compute_$(PTX_ARCH),code=compute_$(PTX_ARCH)
CUDA_BUILD := -DKOSHI_CUDA_MACHINE_CODE='"$(MACHINE_CODE)"' -DKOSHI_CUDA_PTX=$(PTX_ARCH)

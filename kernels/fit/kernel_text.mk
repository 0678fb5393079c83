# The fit kernels as PTX text, to which kernels/fit/ptx.c adds each formula at run time.

FIT_TEXTS := $(foreach shape,solo team wide,$(foreach real,float double,$(BUILD)/kernels/fit/fit_$(shape)_$(real).ptx))
$(BUILD)/libkoshi.a: $(FIT_TEXTS:%=$(BUILD)/embedded/%.o)

# -rdc keeps the functions that no kernel calls and allows the one that is missing; sed then makes them all local.
$(FIT_TEXTS): $(BUILD)/kernels/fit/fit_%.ptx: kernels/fit/fit_kernels.cu $(BUILD)/configuration
	@mkdir -p $(@D)
ifdef CUDA
	@echo "nvcc $< ($*)"
	@$(NVCC) -std=c++17 -O3 -I. -arch=compute_75 -rdc=true -MMD -MP -MF $@.d -MT $@ --ptx -o $@.whole $< \
	    $(join -DKOSHI_FIT_SHAPE= -DKOSHI_FIT_REAL=,$(subst _, ,$*))
	@sed -E 's/^\.(visible|extern) \.func/.func/' $@.whole >$@ && rm $@.whole
else
	@: >$@
endif

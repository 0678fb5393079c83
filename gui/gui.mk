# The launcher, koshi-gui: built when libmicrohttpd is found, unless GUI=0.

GUI_PROBE := enum MHD_Result result = MHD_YES; (void)result; MHD_get_version()
$(call leave_out_unless,GUI,$(call builds,microhttpd.h,$(GUI_PROBE),-lmicrohttpd $(if $(EXE),-lws2_32 -lbcrypt) -pthread),koshi-gui,$(if \
    $(call have_header,microhttpd.h),it needs libmicrohttpd 0.9.71 or later))
GUI_SOURCES := $(call for_system,$(wildcard gui/*.c)) $(filter %/entry_$(SYSTEM).c,$(PROGRAM_SOURCES))
GUI_FILES := $(sort $(wildcard gui/page/* $(foreach ending,yaml ofd csv stl npy s2p kicad_pcb,examples/*/*.$(ending)))) \
    $(sort $(wildcard solver/starters/*.yaml))

ifdef GUI
all test-programs system-test: $(BUILD)/koshi-gui$(EXE)
endif

$(BUILD)/koshi-gui$(EXE): $(GUI_SOURCES:%.c=$(BUILD)/%.o) $(BUILD)/embedded/$(BUILD)/gui/launcher.bundle.o $(BUILD)/libkoshi.a
	@echo "link $@"
	@$(CC) $(CFLAGS) $(PROGRAM_FLAGS) $(LDFLAGS) -o $@ $^ -lmicrohttpd $(if $(EXE),-lws2_32 -lbcrypt) $(LIBRARIES) -pthread

# The format is described in bundle.c.
$(BUILD)/gui/launcher.bundle: $(GUI_FILES)
	@mkdir -p $(@D)
	@for file in $^; do printf '%s\000%d\n' $$file $$(wc -c <$$file) && cat $$file && printf '\000'; done >$@

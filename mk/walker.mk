# Programs for the tests of the sampler and the stack walker.
TOOLS := $(BUILD)/tools
test-programs: $(addprefix $(TOOLS)/,libcapture.so replay lengths without_perf)

WALKER_SOURCES := $(call sources,unwind hotspot) src/symbols/eh_frame.c src/symbols/library.c

# The walker with its reads going through peek_hook: inside a JVM, and outside under the sanitizers.
$(BUILD)/hooked/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -DIJEN_PEEK_HOOK -fPIC -fvisibility=hidden -c $< -o $@

$(BUILD)/hooked-asan/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) -DIJEN_PEEK_HOOK $(SANITIZE) -c $< -o $@

$(TOOLS)/libcapture.so: $(BUILD)/pic/tests/replay/capture.o $(WALKER_SOURCES:%.c=$(BUILD)/hooked/%.o) \
		$(filter-out $(WALKER_SOURCES:%.c=$(BUILD)/pic/%.o),$(AGENT_OBJECTS))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -shared -Wl,--gc-sections,-z,now,-z,nodelete,--wrap=walk_stack $^ -pthread -ldl -o $@

$(TOOLS)/replay: $(patsubst %.c,$(BUILD)/hooked-asan/%.o,tests/replay/replay.c $(WALKER_SOURCES) \
		src/base/map.c src/base/error.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) -Wl,--gc-sections $^ -ldl -o $@

$(TOOLS)/lengths: $(BUILD)/pic/tests/replay/lengths.o $(BUILD)/pic/src/unwind/x86_64/decode.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ -o $@

$(TOOLS)/without_perf: $(BUILD)/pic/tests/accuracy/without_perf.o
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $^ -o $@

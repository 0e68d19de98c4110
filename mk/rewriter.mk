# Programs for the tests of the class-file rewriter.
test-programs: $(BUILD)/tools/rewrite

$(BUILD)/tools/rewrite: $(patsubst %.c,$(BUILD)/asan/%.o,$(wildcard tests/rewriter/*.c) \
		$(call sources,classfile) src/base/buffer.c src/base/error.c src/base/map.c)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) -fsanitize=address,undefined $^ -o $@

$(BUILD)/fuzz/classfile_fuzz: $(BUILD)/fuzz/tests/rewriter/hook_all.o

# The page. It is bundled into one file, which src/export/html.c embeds in the command.
$(BUILD)/gen/flame.html: $(shell find web -type f) tools/bundle-page.sh | $(BUILD)/packages.checked
	@mkdir -p $(@D)
	tools/bundle-page.sh web/flame/main.ts web/flame/page.css >$@

# The compiler does not report what the assembler includes.
$(BUILD)/obj/src/export/html.o $(BUILD)/asan/src/export/html.o: $(BUILD)/gen/flame.html
$(BUILD)/obj/src/export/html.o $(BUILD)/asan/src/export/html.o: C_DIALECT += -Wa,-I$(BUILD)/gen

# The page. It is bundled into one file, which src/export/html.c embeds in the command.
$(BUILD)/gen/flame.html: $(shell find web -type f) tools/bundle-page.sh | $(BUILD)/packages.checked
	@mkdir -p $(@D)
	tools/bundle-page.sh web/flame/main.ts web/flame/page.css >$@

# The compiler does not report what the assembler includes.
$(BUILD)/obj/src/export/html.o $(BUILD)/asan/src/export/html.o: $(BUILD)/gen/flame.html
$(BUILD)/obj/src/export/html.o $(BUILD)/asan/src/export/html.o: C_DIALECT += -Wa,-I$(BUILD)/gen

# It uses the JDK's recorder, so it is not one of the workloads, which must run on Java 8.
$(BUILD)/page/KnownStacks.class: tests/flame_graph/KnownStacks.java
	$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -d $(@D) $<

java-programs: $(BUILD)/page/KnownStacks.class

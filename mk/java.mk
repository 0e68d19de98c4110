# The Java classes that the agent embeds. ijen.jar holds the same ones.
JAVA_SOURCES := $(sort $(shell find java -name '*.java'))
JAVA_CLASSES := $(BUILD)/classes/.built
PRODUCTS += $(BUILD)/lib/ijen.jar

$(JAVA_CLASSES): $(JAVA_SOURCES)
	@rm -rf $(@D) && mkdir -p $(@D)
	$(JDK_HOME)/bin/javac -source 8 -target 8 -Xlint:-options -d $(@D) $^
	@touch $@

$(BUILD)/lib/ijen.jar: $(JAVA_CLASSES)
	@mkdir -p $(@D)
	$(JDK_HOME)/bin/jar cf $@ -C $(<D) ijen

# precision.c includes a class file with .incbin.
$(BUILD)/pic/src/agent/vm/precision.o $(BUILD)/asan/src/agent/vm/precision.o: $(JAVA_CLASSES)
%/src/agent/vm/precision.o: C_DIALECT += -Wa,-I$(BUILD)/classes

# The programs of tests/workloads/operations, on the distribution's ActiveMQ.
OPERATIONS_BUILD := $(BUILD)/workloads/operations

$(OPERATIONS_BUILD).stamp: $(shell find tests/workloads/operations -name '*.java')
	@rm -rf $(OPERATIONS_BUILD) && mkdir -p $(OPERATIONS_BUILD)
	$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -Xlint:-classfile,-path --release 8 -d $(OPERATIONS_BUILD) \
		-cp /usr/share/java/activemq-client.jar:/usr/share/java/geronimo-jms_1.1_spec.jar $^
	@touch $@

java-programs: $(OPERATIONS_BUILD).stamp

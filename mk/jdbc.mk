# The programs of tests/workloads/jdbc. They load their drivers and pools by name.
JDBC_BUILD := $(BUILD)/workloads/jdbc

$(JDBC_BUILD).stamp: $(wildcard tests/workloads/jdbc/*)
	@rm -rf $(JDBC_BUILD) && mkdir -p $(JDBC_BUILD)
	$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -Xlint:-classfile,-path -proc:none --release 8 \
		-cp /usr/share/java/hibernate-core.jar:/usr/share/java/geronimo-jpa_2.0_spec.jar -d $(JDBC_BUILD) $(filter %.java,$^)
	@touch $@

java-programs: $(JDBC_BUILD).stamp

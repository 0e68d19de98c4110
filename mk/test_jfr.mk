# Workloads that use jdk.jfr. JDK 8 has it since 8u262, but `--release 8` does not know it.
java-programs: $(WORKLOADS)/jfr.stamp

$(WORKLOADS)/jfr.stamp: $(wildcard tests/workloads/jfr/*.java)
	@mkdir -p $(WORKLOADS)/classes
	$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -source 8 -target 8 -d $(WORKLOADS)/classes $^
	@touch $@

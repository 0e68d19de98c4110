# The web service of tests/workloads/service, on the distribution's Tomcat and H2.
SERVICE_JARS := $(addprefix /usr/share/java/,tomcat10-embed-core.jar tomcat10-annotations-api.jar h2.jar)
SERVICE_CLASSPATH := $(subst $() ,:,$(SERVICE_JARS))

# Its manifest holds the class path, so `java -jar` runs it.
$(BUILD)/workloads/service.jar: $(wildcard tests/workloads/service/*.java)
	@mkdir -p $(@D)/service
	$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -Xlint:-classfile,-path --release 11 -cp $(SERVICE_CLASSPATH) -d $(@D)/service $^
	@echo 'Class-Path: $(SERVICE_JARS)' >$(@D)/service.mf
	$(JDK_HOME)/bin/jar cfme $@ $(@D)/service.mf Shop -C $(@D)/service .

java-programs: $(BUILD)/workloads/service.jar

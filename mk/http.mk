# The servers and clients of tests/workloads/http, on the distribution's libraries.
HTTP_BUILD := $(BUILD)/workloads/http
jars_named = $(subst $() ,:,$(patsubst %,/usr/share/java/%.jar,$1))
HTTP_LIBRARIES := $(shell sed 's/\#.*//' tests/workloads/http/jars.txt)
HTTP_JAVAC = $(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -Xlint:-classfile,-path -proc:none --release 8 -d $(HTTP_BUILD)

# The package `servlets` is compiled twice: as it is, and as `jakartalets` for Tomcat 10.
$(HTTP_BUILD).stamp: $(wildcard tests/workloads/http/*/*.java) tests/workloads/http/jars.txt
	@rm -rf $(HTTP_BUILD) && mkdir -p $(HTTP_BUILD)/jakartalets
	$(HTTP_JAVAC) -cp $(call jars_named,tomcat9-catalina tomcat9-api tomcat9-coyote tomcat9-util tomcat9-util-scan tomcat9-servlet-api $(HTTP_LIBRARIES)) $(filter-out tests/workloads/http/java11/%,$(filter %.java,$^))
	$(HTTP_JAVAC) --release 11 -cp $(HTTP_BUILD) $(filter tests/workloads/http/java11/%,$^)
	@for file in $(filter tests/workloads/http/servlets/%,$^); do \
		sed 's/javax\.servlet/jakarta.servlet/; s/^package servlets/package jakartalets/' $$file \
			>$(HTTP_BUILD)/jakartalets/$${file##*/}; done
	$(HTTP_JAVAC) -cp $(HTTP_BUILD):$(call jars_named,tomcat10-embed-core tomcat10-annotations-api) $(HTTP_BUILD)/jakartalets/*.java
	@touch $@

java-programs: $(HTTP_BUILD).stamp

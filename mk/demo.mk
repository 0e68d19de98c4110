# Profiles a small slow program, and shows the result.
DEMO := $(BUILD)/demo

$(DEMO)/SlowShop.class: demo/SlowShop.java
	$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) -d $(@D) $<

.PHONY: demo demo-run
java-programs: $(DEMO)/SlowShop.class

demo: setup
	@echo "Building ijen..."
	@$(MAKE) $(REMAKE_FLAGS) --silent all $(DEMO)/SlowShop.class
	@$(MAKE) --no-print-directory demo-run

demo-run:
	$(BUILD)/bin/ijen record -e cpu -f $(DEMO)/shop.jfr -- $(JDK_HOME)/bin/java -cp $(DEMO) SlowShop
	$(BUILD)/bin/ijen report $(DEMO)/shop.jfr
	$(BUILD)/bin/ijen convert $(DEMO)/shop.jfr -f $(DEMO)/shop.html
	@printf '\nOpen the flame graph in a browser: file://%s\n' '$(abspath $(DEMO)/shop.html)'

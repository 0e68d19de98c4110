# What the build proves about the code. `make lint` and `make test` both run these.
.PHONY: check check-layers check-signal-safety check-symbols
check: check-layers check-signal-safety check-symbols

check-layers:
	@$(PYTHON) -m tools.check_layers src

# A folder of the agent may add to each list in a file of the same name.
agent_list = $(BUILD)/lists/$(1)
join_list = mkdir -p $(BUILD)/lists && find src/agent -name $(1) | xargs cat > $(call agent_list,$(1))

check-signal-safety: $(AGENT_OBJECTS)
	@$(call join_list,signal-roots.txt) && $(call join_list,signal-safe.txt)
	@$(PYTHON) -m tools.check_signal_safety $(call agent_list,signal-roots.txt) \
		$(call agent_list,signal-safe.txt) $^

check-symbols: $(BUILD)/lib/libijen.so
	@$(call join_list,imports.txt)
	@$(PYTHON) -m tools.check_symbols $< src/agent/exports.txt $(call agent_list,imports.txt)

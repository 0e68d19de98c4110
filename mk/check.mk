# What the build proves about the code. `make lint` and `make test` both run these.
.PHONY: check check-layers check-signal-safety check-symbols
check: check-layers check-signal-safety check-symbols

check-layers:
	@$(PYTHON) -m tools.check_layers src

check-signal-safety: $(AGENT_OBJECTS)
	@$(PYTHON) -m tools.check_signal_safety src/agent/signal-roots.txt src/agent/signal-safe.txt $^

check-symbols: $(BUILD)/lib/libijen.so
	@$(PYTHON) -m tools.check_symbols $< src/agent/exports.txt src/agent/imports.txt

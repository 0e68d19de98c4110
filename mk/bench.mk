# Each bench/NAME.py is one benchmark; `make bench ONLY=NAME` picks some.
BENCHMARKS := $(basename $(notdir $(wildcard bench/*.py)))

.PHONY: bench bench-programs
# Other makefiles add what their benchmarks need as further prerequisites.
bench-programs: all workloads

bench: setup-test
	$(if $(filter-out $(BENCHMARKS),$(ONLY)),$(error ONLY takes some of: $(BENCHMARKS)))
	@$(MAKE) $(REMAKE_FLAGS) --silent bench-programs
	@status=0; for name in $(or $(ONLY),$(BENCHMARKS)); do \
		IJEN_BUILD=$(abspath $(BUILD)) $(PYTHON) -u -m bench.$$name || status=1; \
	done; exit $$status

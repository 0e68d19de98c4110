# The tests. pytest runs them all: its own, the cmocka programs and the browser's.
SANITIZE := -O1 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# Unit tests link against an archive of the whole product and take from it what they call.
UNIT_SOURCES := $(filter-out src/cli/main.c,$(sort $(CLI_SOURCES) $(AGENT_SOURCES)))
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/asan/%.o)
UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*_test.c))
# Any other C file in tests/unit is shared by the tests.
UNIT_SHARED := $(patsubst %.c,$(BUILD)/asan/%.o,$(filter-out %_test.c,$(wildcard tests/unit/*.c)))

$(BUILD)/asan/%.o: %.c
	@mkdir -p $(@D)
	$(COMPILE) $(JNI_INCLUDES) $(SANITIZE) -c $< -o $@

$(BUILD)/asan/libproduct.a: $(UNIT_OBJECTS) $(UNIT_SHARED)
	@rm -f $@
	@$(AR) qcsT $@ $^

$(BUILD)/unit/%: $(BUILD)/asan/tests/unit/%.o $(BUILD)/asan/libproduct.a
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) -Wl,--gc-sections $^ $(CLI_LIBS) -lcmocka -ldl -lrt -lm -o $@

# The programs that tests and benchmarks profile.
WORKLOADS := $(BUILD)/workloads
WORKLOAD_SOURCES := $(wildcard tests/workloads/*.java)
WORKLOAD_SOURCES_21 := $(wildcard tests/workloads/java21/*.java)
WORKLOAD_LIBRARIES := \
	$(patsubst tests/workloads/native/%.c,$(WORKLOADS)/lib/lib%.so,$(wildcard tests/workloads/native/*.c))
JAVAC_FLAGS := -g -encoding UTF-8 -Xlint:all,-options

$(WORKLOADS)/java8.stamp: $(WORKLOAD_SOURCES)
	@mkdir -p $(WORKLOADS)/classes
	$(if $^,$(JDK_HOME)/bin/javac $(JAVAC_FLAGS) --release 8 -d $(WORKLOADS)/classes $^)
	@touch $@

# Without JDK 21 these stay unbuilt, and the tests that need them are skipped with it.
$(WORKLOADS)/java21.stamp: $(WORKLOAD_SOURCES_21) $(WORKLOADS)/java8.stamp
	$(if $(WORKLOAD_SOURCES_21),if home=$$($(PYTHON) tools/jdks.py home 21); then \
		$$home/bin/javac $(JAVAC_FLAGS) -cp $(WORKLOADS)/classes -d $(WORKLOADS)/classes \
			$(WORKLOAD_SOURCES_21) && touch $@; fi,@touch $@)

$(WORKLOADS)/lib/lib%.so: tests/workloads/native/%.c
	@mkdir -p $(@D)
	$(COMPILE) $(JNI_INCLUDES) -Wno-missing-prototypes -Wno-unused-parameter -fPIC -shared $< \
		-pthread -o $@

.PHONY: java-programs workloads test-programs test soak
java-programs: $(WORKLOADS)/java8.stamp $(WORKLOADS)/java21.stamp
workloads: java-programs $(WORKLOAD_LIBRARIES)

# Other makefiles add what their tests need as further prerequisites.
test-programs: all $(UNIT_TESTS) workloads

TEST_JOBS ?= 2
PYTEST = IJEN_BUILD=$(abspath $(BUILD)) $(PYTHON) -m pytest $(if $(ONLY),-k '$(ONLY)') $(PYTEST_FLAGS)

test: setup-test
	@$(MAKE) $(REMAKE_FLAGS) --silent test-programs
	@$(PYTEST) --numprocesses=$(TEST_JOBS) --dist=loadfile

soak: setup-test
	@tools/setup.sh soak
	@$(PYTHON) -m tools.spark
	@$(MAKE) $(REMAKE_FLAGS) --silent test-programs
	@$(PYTEST) --numprocesses=$(TEST_JOBS) --dist=loadfile -m soak --timeout=0

# `make deps demo` shows the chain at work, and `make deps test` checks it. docs/development.md lists every target.

BUILD ?= build
CFLAGS ?= -O3 -g
# Debian's NumPy, SciPy and h5py belong to Debian's interpreter, which may not be first on PATH.
PYTHON ?= /usr/bin/python3

# Packages are probed when a recipe first needs them, so that `make deps all` works in one go.
PACKAGES = OpenCL clFFT fftw3 fftw3f hdf5 libcjson cairo gsl matio libdeflate liblzf zlib geographiclib sndfile
once = $(eval $1 := $$(shell $2))$($1)
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,pkg-config --cflags $(PACKAGES) | sed 's/-I/-isystem /g')
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,pkg-config --libs $(PACKAGES))
# The program uses Open MPI if it is there; MPI=no builds without. The library never does.
MPI_PACKAGE ?= ompi-c
MPI ?= $(call once,MPI,pkg-config --exists $(MPI_PACKAGE) && echo yes)
MPI_CFLAGS = $(if $(filter yes,$(MPI)),-DHAVE_MPI $(shell pkg-config --cflags $(MPI_PACKAGE) | sed 's/-I/-isystem /g'))
MPI_LIBS = $(if $(filter yes,$(MPI)),$(shell pkg-config --libs $(MPI_PACKAGE)))

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla \
           -Wno-missing-field-initializers $(if $(WERROR),-Werror)
LANGUAGE = -std=c11 -fopenmp -I. -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 $(PACKAGE_CFLAGS)
# Without C's recovery of infinities and without errno, complex products and square roots are inline and vectorise.
# GCC's unroll-and-jam would undo the vectors of CFAR's inner loops.
VECTORISING = -fcx-limited-range -fno-math-errno -fno-loop-unroll-and-jam
# One set of objects serves the program and both libraries.
COMPILE = $(CC) $(LANGUAGE) $(VECTORISING) -fPIC -fno-semantic-interposition $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
# C++ only wraps a library for C. Without exceptions and RTTI it needs no run-time support, so C programs can link it.
CXX_LANGUAGE = -std=c++17 -fno-exceptions -fno-rtti -I. $(PACKAGE_CFLAGS)
COMPILE_CXX = $(CC) $(CXX_LANGUAGE) -fPIC $(filter-out %-prototypes,$(WARNINGS)) $(CPPFLAGS) $(CFLAGS)
LIBS = $(PACKAGE_LIBS) -lhdf5_hl -lm
LINK = @echo LINK $@; $(CC) -fopenmp $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(LIBS)

objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))
files = $(sort $(foreach folder,$1,$(wildcard $(folder)/$2 $(folder)/*/$2 $(folder)/*/*/$2)))
LIBRARY_SOURCES = $(call files,pipeline stages sim io config run analysis view,*.c)
CXX_SOURCES = $(call files,pipeline,*.cpp)
API_SOURCES = $(filter-out api/example%,$(wildcard api/*.c))
CLI_SOURCES = $(wildcard cli/*.c cli/*/*.c)
TEST_SOURCES = $(wildcard tests/unit/*.c tests/unit/*/*.c)
# Each becomes a string named after it: mti.cl is mti_cl.
EMBEDDED = $(wildcard kernels/*.cl view/report/*.html view/report/*.css view/*/*.js)
LIBRARY = $(BUILD)/libinternal.a

# Installing comes before whatever else was asked for, even in a parallel make.
DEPS = $(filter deps,$(MAKECMDGOALS))

# A first `make demo` spends nearly all its time compiling C, so the everyday goals use every core unless -j is given.
ifeq ($(MAKELEVEL)$(filter-out all deps demo test,$(MAKECMDGOALS)),0)
MAKEFLAGS += $(if $(findstring -j,$(shell echo "$$MAKEFLAGS")),,-j$(shell nproc))
endif

.PHONY: all deps demo test test-captures test-report test-sanitized test-races lint bench bench-pfa docs clean
.PHONY: always test-package
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/radarchain libraries

$(BUILD)/radarchain: $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	$(LINK) $(MPI_LIBS)

# The flags are kept in a file that changes only when they do.
$(BUILD)/cli/run/network.o: private LANGUAGE += $(MPI_CFLAGS)
$(BUILD)/cli/run/network.o: $(BUILD)/mpi.flags
$(BUILD)/mpi.flags: always | $(DEPS)
	@mkdir -p $(@D)
	@echo '$(MPI_CFLAGS)' | cmp -s - $@ || echo '$(MPI_CFLAGS)' >$@

include packaging/rules.mk

$(BUILD)/unit-tests: $(call objects,$(TEST_SOURCES) $(API_SOURCES)) $(LIBRARY)
	$(LINK) -lcmocka

$(BUILD)/pfa-matrix: $(call objects,tests/bench/pfa_matrix.c tests/unit/false_alarms.c tests/unit/support.c) $(LIBRARY)
	$(LINK) -lcmocka

$(BUILD)/resident-times: $(call objects,tests/bench/resident.c tests/unit/support.c) $(LIBRARY)
	$(LINK) -lcmocka

$(BUILD)/stage-times: $(call objects,tests/bench/stage_times.c tests/unit/support.c) $(LIBRARY)
	$(LINK) -lcmocka

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES) $(CXX_SOURCES)) $(EMBEDDED:%=$(BUILD)/%.text.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c Makefile | $(DEPS)
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/%.o: %.cpp Makefile | $(DEPS)
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE_CXX) -MMD -MP -c -o $@ $<

$(BUILD)/%.text.o: % tools/embed.awk $(EMBEDDED) $(wildcard kernels/*.h) | $(DEPS)
	@mkdir -p $(@D)
	@awk -v name=$(subst .,_,$(<F)) -f tools/embed.awk $< >$(@:.o=.c)
	@$(CC) -c -o $@ $(@:.o=.c)

deps:
	@tools/install-packages build mpi test

DEMO = $(BUILD)/demo
demo: $(BUILD)/radarchain
	@mkdir -p $(DEMO)
	$< simulate config/examples/scene.json -o $(DEMO)/capture.h5
	$< run config/examples/chain.json $(DEMO)/capture.h5 -o $(DEMO)/result.h5 --tap input --tap all
	$< report $(DEMO)/result.h5 -o $(DEMO)/report.html

# Every suite reports to $(REPORTS), and tools/tally.py prints the sum. Compiled kernels stay out of the user's cache.
REPORTS ?= $(BUILD)/reports
TEST_CACHE ?= $(abspath $(BUILD))/cache
# Tests run side by side, so idle OpenMP threads must not spin. PoCL compiles each kernel once, as in the program.
TESTING = OMP_WAIT_POLICY=passive POCL_WORK_GROUP_SPECIALIZATION=0 XDG_CACHE_HOME=$(TEST_CACHE) RADARCHAIN=$(BUILD)/radarchain
SUITE = $(TESTING) $(PYTHON) -m pytest -q --junitxml=$(REPORTS)/$(or $(SUITE_NAME),$@).xml
TALLY = ; status=$$?; $(PYTHON) tools/tally.py $(REPORTS)/$(or $(SUITE_NAME),$@).xml && exit $$status

# The interpreter cannot load a library that was built with ASan.
CLI_TESTS = tests/cli
PYTHON_TESTS = tests/python
test: $(BUILD)/radarchain $(BUILD)/unit-tests $(if $(PYTHON_TESTS),$(BUILD)/$(SONAME))
	@$(SUITE) -n auto --maxprocesses 8 --dist loadgroup $(SELECTION) tests/unit $(CLI_TESTS) $(PYTHON_TESTS) $(TALLY)

test-captures: $(BUILD)/radarchain
	@CAPTURES=$(or $(CAPTURES),$(error give CAPTURES=FOLDER)) $(SUITE) tests/captures $(TALLY)

test-report: $(BUILD)/radarchain
	@tools/install-packages browser
	@$(SUITE) tests/browser $(TALLY)

test-races: $(BUILD)/unit-tests
	@tools/install-packages races
	@$(SUITE) tests/races $(TALLY)

test-package: all
	@tools/install-packages package
	@BUILD=$(BUILD) $(SUITE) tests/package $(TALLY)

# Reports need line numbers and no more debugging information than that.
# clFFT deletes objects through the wrong type. GCC 12's leak checker misjudges the size of thread-local blocks at some
# addresses, and then crashes at exit, unless it leaves their allocation alone.
test-sanitized:
	@ASAN_OPTIONS=new_delete_type_mismatch=0:intercept_tls_get_addr=0:suppressions=$(abspath tests/addresses.supp) \
	UBSAN_OPTIONS=print_stacktrace=1 \
	LSAN_OPTIONS=suppressions=$(abspath tests/leaks.supp):print_suppressions=0 \
	$(MAKE) --no-print-directory test SUITE_NAME=$@ BUILD=$(BUILD)/sanitized REPORTS=$(REPORTS) TEST_CACHE=$(TEST_CACHE) \
	    PYTHON_TESTS= SELECTION='-m "not lengthy"' \
	    CFLAGS='-O1 -g1 -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all'

# The C tests, and those of the command that feed it files and configs, where a stray access is likeliest.
INPUT_TESTS = configs errors faults file_states formats framing gaps health input misreads netcdf overflow overflow_readers \
              overwriting recorders released run text_samples transmitters virtual wav
.PHONY: test-sanitized-input
test-sanitized-input:
	@$(MAKE) --no-print-directory test-sanitized CLI_TESTS='$(INPUT_TESTS:%=tests/cli/test_%.py)'

# Each target runs for FUZZ_S seconds. Its corpus, and any input that breaks it, stay in $(BUILD)/fuzz.
FUZZ ?= $(basename $(notdir $(wildcard tests/fuzz/*.c)))
FUZZ_S ?= 60
.PHONY: fuzz
fuzz:
	@tools/install-packages fuzz
	@$(MAKE) --no-print-directory $(FUZZ:%=run-fuzz-%) BUILD=$(BUILD)/fuzz CC=clang VECTORISING= WERROR= \
	    CFLAGS='-O1 -g -fsanitize=fuzzer-no-link,address,undefined,float-cast-overflow -fno-sanitize-recover=all'

$(BUILD)/fuzz-%: $(BUILD)/tests/fuzz/%.o $(LIBRARY)
	$(LINK) -fsanitize=fuzzer

run-fuzz-%: $(BUILD)/fuzz-%
	@mkdir -p $(BUILD)/corpus/$*
	$(TESTING) OMP_NUM_THREADS=1 $< -max_total_time=$(FUZZ_S) -timeout=60 -artifact_prefix=$(BUILD)/$*- -verbosity=0 \
	    -print_funcs=0 -print_final_stats=1 $(BUILD)/corpus/$* $(wildcard tests/fuzz/$*/) $(if $(filter config,$*),config/examples)

C_SOURCES = $(LIBRARY_SOURCES) $(wildcard api/*.c) $(CLI_SOURCES) $(TEST_SOURCES) $(wildcard tests/bench/*.c tests/fuzz/*.c)
RUFF ?= ruff
lint:
	@echo clang-format, clang-tidy
	@clang-format --dry-run --Werror $(C_SOURCES) $(CXX_SOURCES) $(call files,*,*.h) $(wildcard kernels/*.cl)
	@printf '%s\n' $(C_SOURCES) | xargs -P $$(nproc) -I {} clang-tidy --quiet {} -- $(LANGUAGE) $(MPI_CFLAGS) -Iapi -fno-caret-diagnostics
	@clang-tidy --quiet $(CXX_SOURCES) -- $(CXX_LANGUAGE) -fno-caret-diagnostics
	$(PYTHON) tools/check_layers.py
	$(RUFF) check .
	$(RUFF) format --check .
	$(PYTHON) -m mypy python setup.py tools tests/bench

# The scripts that record rows, one at a time even in a parallel make, and then all their rows in one table.
# One that fails or misses its target does not stop the others.
BENCHMARKS = $(basename $(notdir $(shell grep -l '^from summary import' tests/bench/*.py)))
bench: export BENCH_ROWS = $(abspath $(BUILD))/bench-rows.json
bench:
	@rm -f $(BENCH_ROWS)
	@failed=; for name in $(BENCHMARKS); do $(MAKE) --no-print-directory bench-$$name || failed=1; done; \
	python3 tests/bench/summary.py $(BENCH_ROWS) && [ -z "$$failed" ]

# CuPy does not come from Debian, so these take the first interpreter on PATH.
bench-%: $(BUILD)/radarchain $(BUILD)/stage-times
	python3 tests/bench/$*.py $<

bench-point_cloud: $(BUILD)/resident-times

bench-pfa: $(BUILD)/pfa-matrix
	$<

docs: $(BUILD)/radarchain
	$< stages --markdown >docs/config.md
	$< stages --schema chain >config/chain.schema.json
	$< stages --schema scene >config/scene.schema.json

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,$(C_SOURCES) $(CXX_SOURCES)))

# `make deps demo` shows the chain at work, and `make deps test` checks it. docs/development.md lists every target.

BUILD ?= build
CFLAGS ?= -O3 -g
# Debian's NumPy, SciPy and h5py belong to Debian's interpreter, which may not be first on PATH.
PYTHON ?= /usr/bin/python3

# Packages are probed when a recipe first needs them, so that `make deps all` works in one go.
PACKAGES = OpenCL clFFT fftw3 fftw3f hdf5 libcjson cairo
once = $(eval $1 := $$(shell $2))$($1)
PACKAGE_CFLAGS = $(call once,PACKAGE_CFLAGS,pkg-config --cflags $(PACKAGES) | sed 's/-I/-isystem /g')
PACKAGE_LIBS = $(call once,PACKAGE_LIBS,pkg-config --libs $(PACKAGES))

WARNINGS = -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wstrict-prototypes -Wmissing-prototypes -Wvla \
           -Wno-missing-field-initializers $(if $(WERROR),-Werror)
LANGUAGE = -std=c11 -fopenmp -I. -D_GNU_SOURCE -DCL_TARGET_OPENCL_VERSION=120 $(PACKAGE_CFLAGS)
# Complex products without C's recovery of infinities, which keeps them inline and vectorised.
COMPILE = $(CC) $(LANGUAGE) -fcx-limited-range $(WARNINGS) $(CPPFLAGS) $(CFLAGS)
LINK = @echo LINK $@; $(CC) -fopenmp $(CFLAGS) $(LDFLAGS) -o $@ $^ -Wl,--as-needed $(PACKAGE_LIBS) -lhdf5_hl -lm

objects = $(patsubst %,$(BUILD)/%.o,$(basename $1))
LIBRARY_SOURCES = $(wildcard pipeline/*.c stages/*.c stages/*/*.c sim/*.c io/*.c io/*/*.c config/*.c analysis/*.c)
CLI_SOURCES = $(wildcard cli/*.c)
TEST_SOURCES = $(wildcard tests/unit/*.c)
# Each becomes a string named after it: mti.cl is mti_cl.
EMBEDDED = $(wildcard kernels/*.cl io/report/*.html io/report/*.css io/report/*.js)
LIBRARY = $(BUILD)/libinternal.a

# Installing comes before whatever else was asked for, even in a parallel make.
DEPS = $(filter deps,$(MAKECMDGOALS))

.PHONY: all deps clean
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/radarchain

$(BUILD)/radarchain: $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	$(LINK)

$(BUILD)/unit-tests: $(call objects,$(TEST_SOURCES)) $(LIBRARY)
	$(LINK) -lcmocka

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES)) $(EMBEDDED:%=$(BUILD)/%.text.o)
	@rm -f $@
	@$(AR) qcs $@ $^

$(BUILD)/%.o: %.c Makefile | $(DEPS)
	@mkdir -p $(@D)
	@echo CC $<
	@$(COMPILE) -MMD -MP -c -o $@ $<

$(BUILD)/%.text.o: % tools/embed.awk $(EMBEDDED) kernels/records.h | $(DEPS)
	@mkdir -p $(@D)
	@awk -v name=$(subst .,_,$(<F)) -f tools/embed.awk $< >$(@:.o=.c)
	@$(CC) -c -o $@ $(@:.o=.c)

clean:
	rm -rf $(BUILD)

-include $(patsubst %.o,%.d,$(call objects,$(LIBRARY_SOURCES) $(CLI_SOURCES) $(TEST_SOURCES)))

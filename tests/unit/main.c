// usage: unit-tests [--list | PATTERN].
// RADARCHAIN_TEST_DEVICE is a device selector; by default the best device is used.
#include "tests/unit/support.h"

#include <stdlib.h>
#include <string.h>

static struct CMUnitTest tests[256];
static size_t count;

void add_tests(const struct CMUnitTest *more, size_t more_count) {
    if (count + more_count > COUNT(tests))
        abort();
    memcpy(tests + count, more, more_count * sizeof *more);
    count += more_count;
}

static Status open_devices(Pool *lasting) {
    DeviceInfo info;
    TRY(device_select(getenv("RADARCHAIN_TEST_DEVICE"), lasting, &info, &error));
    printf("device: %s\n", info.name);
    TRY(device_open(&info, lasting, &device, &error));
    info.limits.local_bytes = min_size(info.limits.local_bytes, (size_t)32 << 10);
    TRY(device_open(&info, lasting, &lean_device, &error));
    info.limits.group_items = min_size(info.limits.group_items, 64);
    return device_open(&info, lasting, &small_device, &error);
}

int main(int argc, char **argv) {
    SCOPED Pool lasting = {0};
    if (argc > 1 && strcmp(argv[1], "--list") == 0) {
        for (size_t t = 0; t < count; t++)
            puts(tests[t].name);
        return EXIT_SUCCESS;
    }
    if (open_devices(&lasting) != OK) {
        fprintf(stderr, "%s\n", error.message);
        return EXIT_FAILURE;
    }
    if (argc > 1)
        cmocka_set_test_filter(argv[1]);
    return _cmocka_run_group_tests("unit", tests, count, NULL, NULL) ? EXIT_FAILURE : EXIT_SUCCESS;
}

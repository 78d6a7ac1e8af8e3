#include "cli/backend.h"

Status open_backend(Pool *pool, Device **device, Error *error) {
    Side side;
    DeviceInfo info;
    *device = NULL;
    TRY(setup_backend(pool, &side, &info, error));
    if (side == SIDE_DEVICE)
        return device_open(&info, pool, device, error);
    return shared.device ? FAIL(error, "--device: --backend cpu uses no OpenCL device") : OK;
}

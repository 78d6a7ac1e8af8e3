// What both OpenCL implementations hand to kernels/sar_rows.cl.
#pragma once

#include "kernels/sar_records.h"
#include "stages/sar_focus/sar_focus.h"

typedef struct {
    SarShape shape;
    cl_mem rows, range_weights;
} DeviceRows;

// For a spectrum whose row r holds Doppler bin r / inner + r % inner * (fft_size / inner). With 1, that is bin r.
Status device_rows_create(const Setup *setup, size_t inner, DeviceRows *self, Error *error);

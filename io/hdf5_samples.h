// Datasets of complex samples: compounds of two floats or two integers.
#pragma once

#include "io/array.h"
#include "io/hdf5.h"

// Whether a type is complex. If so, `members` gets the numbers of its real and imaginary members.
bool hdf5_complex_members(hid_t type, unsigned members[2]);

// As NumPy would call it, as far as that goes.
Status hdf5_type_name(hid_t type, Pool *pool, const char **name, Error *error);

Status hdf5_shape(hid_t dataset, Shape *shape, Error *error);

Status hdf5_samples_open(hid_t file, const char *path, const char *name, Pool *pool, Array **array, Error *error);

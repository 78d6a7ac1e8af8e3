// Copies numbers from one order into another, without changing them.
#pragma once

#include "io/capture/store/number.h"

void lattice_reorder(const Lattice *lattice, size_t number_bytes, const char *from, char *to);

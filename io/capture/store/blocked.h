// Numbers in which each block of I values is followed by its Q values, as complex samples.
#pragma once

#include "io/capture/store/store.h"

// `numbers` has real records, and at least those of `shape`'s samples, which fill whole blocks of `block` each.
Status store_blocked(Store *numbers, size_t block, const Shape *shape, Pool *pool, Store **store, Error *error);

// The tile of output that one work-group of kernels/filter_bank.cl makes, by the number of items in a group.
#pragma once

// Each work-item makes this many filters of this many columns.
#define BANK_SHARE 4
// Work-items side by side along range.
#define BANK_LANES(group) ((group) < 32 ? (group) : 32)
#define BANK_TILE_COLUMNS(group) (BANK_SHARE * BANK_LANES(group))
#define BANK_TILE_FILTERS(group) (BANK_SHARE * ((group) / BANK_LANES(group)))

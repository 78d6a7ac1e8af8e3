// The manual page and bash's completion, printed from the commands' own tables.
#pragma once

#include "cli/common/command.h"

void print_man_page(const Command *const *commands, size_t count);
void print_completion(const Command *const *commands, size_t count);

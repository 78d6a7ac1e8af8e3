// Ctrl-C, SIGTERM and a hang-up end a command at once, whatever it is doing, and leave no partial file.
#pragma once

#include "pipeline/base/error.h"

// Call it before any thread starts. SIGHUP stays ignored if it was, as under nohup.
Status interruption_watch(Error *error);

// A closed pipe, as after `| head`, does not stop the work. It ends the process here, by SIGPIPE.
void interruption_end(void);

// For one of several processes that a launcher started. The launcher's death is then an interruption too.
// Only rank 0 reports one, since the launcher also signals the others when rank 0 ends with an error.
void interruption_join_job(size_t rank);

#include "cli/common/overwriting.h"

#include "config/load.h"
#include "view/picture/canvas.h"
#include "view/picture/recognise.h"
#include "view/report/report.h"

#include <string.h>

static bool recognise_views(const char *path, const char *head, FileIdentity *identity) {
    if (strncmp(head, REPORT_OPENING, strlen(REPORT_OPENING)) == 0)
        *identity = (FileIdentity){FILE_REPORT, "a report"};
    else if (!is_picture(head))
        return false;
    else if (is_own_picture(path, head))
        *identity = (FileIdentity){FILE_PICTURE, "a picture that radarchain drew"};
    else
        *identity = (FileIdentity){FILE_FOREIGN, "a picture that radarchain did not draw"};
    return true;
}

FileGuard command_files = {.force_hint = "give --force", .recognise = recognise_views};

Status guard_command(const Call *call, Error *error) {
    command_files.pool = call->pool;
    return guard_note_inputs(&command_files, (const char *const *)call->operands, call->operand_count, error);
}

Status note_input(const char *path, Error *error) {
    return guard_note_inputs(&command_files, &path, path != NULL, error);
}

Status claim_picture(const char *path, Error *error) {
    TRY(guard_claim_output(&command_files, path, FILE_PICTURE, error));
    return path ? canvas_check_name(path, error) : OK;
}

Status load_config(const char *path, Vector settings, Pool *pool, cJSON **config, Error *error) {
    Vector files = {0};
    TRY(config_load(path, (const char *const *)settings.items, settings.count, pool, config, &files, error));
    return guard_note_inputs(&command_files, (const char *const *)files.items, files.count, error);
}

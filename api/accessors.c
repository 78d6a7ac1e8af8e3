// The public functions that read the latest call's results.
#include "api/chain.h"
#include "config/params.h"

static bool is_listed(const Output *output, bool table, size_t mode) {
    return table == (output->value->table != NULL) && output->mode == mode;
}

static const char *name_at(const rc_chain *chain, bool table, size_t index) {
    for (size_t o = 0; chain && o < chain->results.count; o++)
        if (is_listed(&chain->results.items[o], table, 0) && index-- == 0)
            return chain->results.items[o].name;
    return NULL;
}

const Output *chain_find_output(const rc_chain *chain, bool table, const char *name, size_t mode) {
    const char *names[MAX_VALUES + EXTRA_TABLES + 1] = {0};
    size_t count = 0;
    if (!chain || !name) {
        error_set(api_error(), "the chain or the name is NULL");
        return NULL;
    }
    for (const Output *output = chain->results.items; output < chain->results.items + chain->results.count; output++) {
        if (!is_listed(output, table, mode))
            continue;
        if (strcmp(output->name, name) == 0)
            return output;
        names[count++] = output->name;
    }
    error_set(api_error(), table ? "the chain makes no table \"%.100s\"" : "the chain has no tap \"%.100s\"", name);
    suggest(name, names, api_error());
    return NULL;
}

const rc_cpi *rc_chain_cpi(const rc_chain *chain, size_t index) {
    return chain && index < chain->results.cpis.count ? (const rc_cpi *)chain->results.cpis.items + index : NULL;
}

const char *rc_chain_table_name(const rc_chain *chain, size_t index) {
    return name_at(chain, true, index);
}

const char *rc_chain_cube_name(const rc_chain *chain, size_t index) {
    return name_at(chain, false, index);
}

const rc_plot *rc_chain_plot(const rc_chain *chain, size_t index) {
    return chain && index < chain->results.plots.count ? (const rc_plot *)chain->results.plots.items + index : NULL;
}

const rc_column *rc_chain_column(const rc_chain *chain, const char *table, const char *column) {
    const Output *output = chain_find_output(chain, true, table, 0);
    if (!output)
        return NULL;
    for (const rc_column *view = output->columns; column && view->name; view++)
        if (strcmp(view->name, column) == 0)
            return view;
    error_set(api_error(), "\"%s\" has no column \"%.100s\"; it has ", table, column ? column : "");
    for (const rc_column *view = output->columns; view->name; view++)
        error_append(api_error(), view == output->columns ? "%s" : ", %s", view->name);
    return NULL;
}

const char *rc_chain_column_name(const rc_chain *chain, const char *table, size_t index) {
    const Output *output = chain_find_output(chain, true, table, 0);
    for (size_t c = 0; output && output->columns[c].name; c++)
        if (c == index)
            return output->columns[c].name;
    return NULL;
}

const rc_cube *rc_chain_mode_cube(const rc_chain *chain, const char *name, size_t mode) {
    size_t modes = rc_chain_modes(chain);
    if (chain && mode >= modes) {
        error_set(api_error(), "the chain has %zu mode%s, and no mode %zu", modes, plural(modes), mode);
        return NULL;
    }
    const Output *output = chain_find_output(chain, false, name, mode);
    return output ? &output->view.cube : NULL;
}

const rc_cube *rc_chain_cube(const rc_chain *chain, const char *name) {
    if (rc_chain_modes(chain) <= 1)
        return rc_chain_mode_cube(chain, name, 0);
    error_set(api_error(), "the chain has %zu modes, each with its own cubes; use rc_chain_mode_cube",
              rc_chain_modes(chain));
    return NULL;
}

#include "worker/source/text/declared.h"

#include "worker/source/text/survey.h"

#include <inttypes.h>
#include <string.h>

static void check_block(void *columns, sk_block *block) {
    for (sk_block_select(block, columns); sk_block_next_chunk(block);) {
        for (size_t row = 0; row < block->height; row++) {
            for (size_t i = 0; i < json_array_size(columns); i++) {
                const json_t *column = json_array_get(columns, i);
                sk_bytes misfit = sk_block_text(block, i, row);
                if (!misfit.data)
                    continue;
                sk_fail(&block->records.error, SK_STATE_DATA,
                        "line %" PRIu64 " has \"%.*s\" in column \"%s\", which " SK_OPTIONS_FILE
                        " declares %s",
                        sk_block_line(block, block->first + row), (int)SK_MIN(misfit.size, 200), misfit.data,
                        sk_member_text(column, "name"), sk_member_text(column, "type"));
                return;
            }
        }
    }
}

/* 1,234 is an INTEGER with one mark but not with the other. The table must not settle on that other. */
static bool check_readings(const sk_data_file *file, json_t *part, const json_t *column, sk_error *error) {
    size_t index;
    json_t *reading;
    json_array_foreach (json_object_get(column, "either"), index, reading) {
        if (!sk_member_flag(reading, "check"))
            continue;
        json_t *checks = json_pack("[o]", json_copy(reading));
        json_object_set(json_array_get(checks, 0), "name", json_object_get(column, "name"));
        sk_error misfit;
        bool fits = sk_survey_blocks(file, part, check_block, checks, &misfit);
        json_decref(checks);
        if (!fits && strcmp(misfit.sqlstate, SK_STATE_DATA) != 0)
            return sk_fail_with(error, &misfit);
        if (!fits)
            json_object_set_new(reading, "misfits", json_true());
    }
    return true;
}

bool sk_check_declared(const sk_data_file *file, json_t *part, sk_error *error) {
    json_t *checks = json_array();
    bool ok = true;
    size_t index;
    json_t *column;
    json_array_foreach (json_object_get(part, "columns"), index, column) {
        if (json_object_get(column, "either"))
            ok = ok && check_readings(file, part, column, error);
        else if (sk_member_flag(column, "check"))
            json_array_append_new(checks, json_copy(column));
        json_object_del(column, "check");
    }
    ok = ok && (json_array_size(checks) == 0 || sk_survey_blocks(file, part, check_block, checks, error));
    json_decref(checks);
    return ok;
}

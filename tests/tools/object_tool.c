/* Lets a test call skein/object.h: each line in is a JSON array of words, and each line out is the outcome.
 */
#include "skein/file.h"
#include "skein/object.h"

#include <jansson.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sk_arena *arena;
    const char *words[8];
    json_t *result;
    sk_buffer content;
    sk_error *error;
} command;

static json_t *describe(const sk_object *object) {
    return json_pack("{ss sI ss? sI}", "url", object->url, "size", (json_int_t)object->size, "etag",
                     object->etag, "modified", (json_int_t)object->modified);
}

static bool save(command *self, const char *path) {
    return sk_file_replace(path, self->content.data, self->content.size, 0600, self->error);
}

/* stat URL */
static bool run_stat(command *self) {
    sk_object object;
    return sk_object_stat(self->arena, self->words[1], &object, self->error) &&
           (self->result = describe(&object));
}

/* read URL FILE LIMIT */
static bool run_read(command *self) {
    return sk_object_read(self->words[1], strtoull(self->words[3], NULL, 10), &self->content, self->error) &&
           save(self, self->words[2]);
}

/* range URL FILE OFFSET SIZE [ETAG] */
static bool run_range(command *self) {
    return sk_object_read_range(self->words[1], self->words[5], strtoull(self->words[3], NULL, 10),
                                strtoull(self->words[4], NULL, 10), &self->content, self->error) &&
           save(self, self->words[2]);
}

/* list|walk FOLDER [AFTER] */
static bool run_list(command *self) {
    sk_object_listing listing;
    bool recursive = strcmp(self->words[0], "walk") == 0;
    if (!sk_object_list(self->arena, self->words[1], recursive, self->words[2], &listing, self->error))
        return false;
    self->result = json_pack("{s[] s[]}", "objects", "folders");
    SK_EACH (object, listing.objects)
        json_array_append_new(json_object_get(self->result, "objects"), describe(object));
    SK_EACH (folder, listing.folders)
        json_array_append_new(json_object_get(self->result, "folders"), json_string(*folder));
    return true;
}

/* write|create URL TEXT */
static bool run_write(command *self) {
    sk_bytes text = {(const uint8_t *)self->words[2], strlen(self->words[2])};
    sk_object_mode mode = strcmp(self->words[0], "create") == 0 ? SK_OBJECT_CREATE : SK_OBJECT_REPLACE;
    return sk_object_write(self->words[1], text, mode, self->error);
}

/* upload URL FILE */
static bool run_upload(command *self) {
    sk_object object;
    return sk_object_upload(self->arena, self->words[2], self->words[1], &object, self->error) &&
           (self->result = describe(&object));
}

/* remove URL */
static bool run_remove(command *self) {
    return sk_object_remove(self->words[1], self->error);
}

/* grant PREFIX ACCESS SECRET [TOKEN [ENDPOINT]] */
static bool run_grant(command *self) {
    sk_object_grant(
        &(sk_grant){self->words[1], self->words[2], self->words[3], self->words[4], self->words[5]});
    return true;
}

static const struct {
    const char *name;
    bool (*run)(command *self);
} commands[] = {
    {"stat", run_stat},     {"read", run_read},   {"range", run_range},  {"list", run_list},
    {"walk", run_list},     {"write", run_write}, {"create", run_write}, {"upload", run_upload},
    {"remove", run_remove}, {"grant", run_grant},
};

static json_t *run(const json_t *words) {
    sk_error error = {.message = "no such command"};
    command self = {sk_arena_create(), .error = &error};
    for (size_t i = 0; i < SK_COUNT(self.words); i++)
        self.words[i] = json_string_value(json_array_get(words, i));
    bool ok = false;
    for (size_t i = 0; i < SK_COUNT(commands); i++)
        if (self.words[0] && strcmp(commands[i].name, self.words[0]) == 0)
            ok = commands[i].run(&self);
    sk_buffer_free(&self.content);
    sk_arena_destroy(self.arena);
    return ok ? json_pack("{so?}", "result", self.result)
              : json_pack("{ss ss ss sb}", "error", error.message, "sqlstate", error.sqlstate, "hint",
                          error.hint, "stale", error.kind == SK_ERROR_STALE);
}

int main(void) {
    for (json_t *words; (words = json_loadf(stdin, JSON_DISABLE_EOF_CHECK, NULL)) != NULL;
         json_decref(words)) {
        json_t *outcome = run(words);
        json_dumpf(outcome, stdout, 0);
        json_decref(outcome);
        puts("");
        fflush(stdout);
    }
    return 0;
}

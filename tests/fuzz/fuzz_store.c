/* What the store client parses: a page of a listing, a profile file, a time and a URL. */
#include "common/object/listing.h"
#include "common/object/profile.h"
#include "common/object/url.h"
#include "common/object/xml.h"

#include <stdlib.h>
#include <string.h>

static bool is_sound_page(sk_arena *arena, const sk_buffer *reply) {
    sk_error error = {0};
    sk_listing_page page;
    if (!sk_listing_page_parse(arena, reply, "t/", &page, &error))
        return error.message[0] != '\0';
    bool sound = page.next == NULL || *page.next;
    SK_EACH (object, page.entries.objects)
        sound &= strncmp(object->url, "t/", 2) == 0 && object->size < INT64_MAX;
    SK_EACH (folder, page.entries.folders)
        sound &= strncmp(*folder, "t/", 2) == 0;
    return sound;
}

/* A bucket's name becomes part of a host's. */
static bool is_sound_url(const char *text) {
    sk_error error;
    sk_s3_url url;
    return !sk_s3_url_parse(text, &url, &error) || (!sk_local_path(text) && !strpbrk(url.bucket, "/@:?#% "));
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    sk_arena *arena = sk_arena_create();
    char *text = sk_arena_text_n(arena, (const char *)data, size);
    int64_t time;
    sk_parse_iso_time(text, &time);
    bool sound = is_sound_page(arena, &(sk_buffer){(char *)data, size}) && is_sound_url(text);
    sk_profile profile = {0};
    sk_profile_parse(arena, text, "default", &profile);
    SK_EACH (setting, profile.settings)
        sound &= profile.found && !strchr(setting->value, '\n');
    if (!sound)
        abort();
    sk_arena_destroy(arena);
    return 0;
}

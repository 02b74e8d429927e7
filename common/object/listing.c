#include "common/object/listing.h"

#include "common/object/s3.h"
#include "common/object/url.h"
#include "common/object/xml.h"

#include <event2/http.h>
#include <jansson.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    sk_arena *arena;
    const char *prefix;
    bool encoded;
} page_reader;

static const char *read_key(const page_reader *reader, const char *text, sk_error *error) {
    size_t size = 0;
    char *decoded = text && reader->encoded ? evhttp_uridecode(text, true, &size) : NULL;
    const char *key = sk_arena_text(reader->arena, decoded ? decoded : text);
    bool whole = !decoded || strlen(decoded) == size;
    free(decoded);
    if (key && whole && strncmp(key, reader->prefix, strlen(reader->prefix)) == 0)
        return key;
    sk_fail(error, SK_STATE_IO, "the listing has a key that was not asked for: \"%s\"", key ? key : "");
    return NULL;
}

static bool read_object(const page_reader *reader, const sk_xml *element, sk_object_listing *entries,
                        sk_error *error) {
    sk_object object = {read_key(reader, sk_xml_text(element, "Key"), error)};
    if (!object.url)
        return false;
    const char *size = sk_xml_text(element, "Size");
    if (!size || !*size || size[strspn(size, "0123456789")] || strlen(size) > 18)
        return sk_fail(error, SK_STATE_IO, "the listing has no size for \"%s\"", object.url);
    object.size = strtoull(size, NULL, 10);
    object.etag = sk_etag_bare(reader->arena, sk_xml_text(element, "ETag"));
    sk_parse_iso_time(sk_xml_text(element, "LastModified"), &object.modified);
    SK_PUSH(reader->arena, entries->objects, object);
    return true;
}

bool sk_listing_page_parse(sk_arena *arena, const sk_buffer *reply, const char *prefix, sk_listing_page *page,
                           sk_error *error) {
    const sk_xml *root = sk_xml_parse(arena, reply, error);
    if (!root)
        return false;
    const char *truncated = sk_xml_text(root, "IsTruncated");
    if (strcmp(root->name, "ListBucketResult") != 0 || !truncated)
        return sk_fail(error, SK_STATE_IO, "the reply is not a listing");
    *page = (sk_listing_page){0};
    if (strcmp(truncated, "false") != 0) {
        page->next = sk_xml_text(root, "NextContinuationToken");
        if (!page->next || !*page->next)
            return sk_fail(error, SK_STATE_IO, "the listing is cut short, with no token to continue it");
    }
    const char *encoding = sk_xml_text(root, "EncodingType");
    page_reader reader = {arena, prefix, encoding && strcmp(encoding, "url") == 0};
    SK_EACH (child, root->children) {
        if (strcmp((*child)->name, "Contents") == 0 && !read_object(&reader, *child, &page->entries, error))
            return false;
        if (strcmp((*child)->name, "CommonPrefixes") != 0)
            continue;
        const char *folder = read_key(&reader, sk_xml_text(*child, "Prefix"), error);
        if (!folder)
            return false;
        SK_PUSH(arena, page->entries.folders, folder);
    }
    return true;
}

typedef struct {
    const char *folder;
    const char *prefix;
    bool recursive;
    const char *after;
    sk_arena *page_arena;
    sk_listing_page page;
} lister;

static bool check_page(void *context, const sk_http_reply *reply, sk_error *error) {
    lister *self = context;
    return sk_listing_page_parse(self->page_arena, &reply->body, self->prefix, &self->page, error);
}

static bool fetch_page(lister *self, const char *token, sk_error *error) {
    sk_buffer query = {0};
    if (token) {
        sk_buffer_add_text(&query, "continuation-token=");
        sk_buffer_add_url_encoded(&query, token);
        sk_buffer_add_text(&query, "&");
    }
    sk_buffer_format(&query,
                     "%sencoding-type=url&list-type=2&prefix=", self->recursive ? "" : "delimiter=%2F&");
    sk_buffer_add_url_encoded(&query, self->prefix);
    if (self->after && !token) {
        sk_buffer_add_text(&query, "&start-after=");
        sk_buffer_add_url_encoded(&query, self->prefix);
        sk_buffer_add_url_encoded(&query, self->after);
    }
    sk_s3_request request = {
        "list", self->folder, true, sk_buffer_text(&query), {.check = check_page, .context = self}};
    sk_http_reply reply = {0};
    bool ok = sk_s3_send(&request, &reply, error);
    sk_http_reply_free(&reply);
    sk_buffer_free(&query);
    return ok;
}

/* A key that ends with a slash is how some tools mark a folder. */
static void add_page(sk_arena *arena, const lister *self, sk_object_listing *listing) {
    size_t skipped = strlen(self->prefix);
    SK_EACH (object, self->page.entries.objects) {
        const char *name = object->url + skipped;
        if (*name && name[strlen(name) - 1] != '/')
            SK_PUSH(arena, listing->objects,
                    (sk_object){sk_arena_format(arena, "%s%s", self->folder, name), object->size,
                                sk_arena_text(arena, object->etag), object->modified});
    }
    SK_EACH (folder, self->page.entries.folders) {
        const char *name = *folder + skipped;
        if (*name)
            SK_PUSH(arena, listing->folders,
                    sk_arena_format(arena, "%s%.*s", self->folder, (int)strcspn(name, "/"), name));
    }
}

bool sk_s3_list(sk_arena *arena, const char *folder, bool recursive, const char *after,
                sk_object_listing *listing, sk_error *error) {
    sk_s3_url parsed;
    if (!sk_s3_url_parse(folder, &parsed, error))
        return false;
    lister self = {folder, parsed.key, recursive, after};
    json_t *tokens = json_object();
    const char *token = NULL;
    bool ok;
    do {
        self.page_arena = sk_arena_create();
        ok = fetch_page(&self, token, error);
        if (ok)
            add_page(arena, &self, listing);
        token = ok ? sk_arena_text(arena, self.page.next) : NULL;
        sk_arena_destroy(self.page_arena);
        if (token && json_object_get(tokens, token))
            ok = sk_fail(error, SK_STATE_IO, "cannot list %s: the store gives the same page again", folder);
        else if (token)
            json_object_set_new_nocheck(tokens, token, json_true());
    } while (ok && token);
    json_decref(tokens);
    return ok;
}

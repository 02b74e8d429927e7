#include "coordinator/catalog/model/file.h"

#include "coordinator/catalog/model/pack.h"

#include <stdlib.h>
#include <string.h>

const char *const sk_file_kind_names[] = {"plain", "written", "database", "unreachable"};

bool sk_file_kind_parse(const char *name, sk_file_kind *kind) {
    for (*kind = 0; name && *kind < SK_COUNT(sk_file_kind_names); (*kind)++)
        if (strcmp(sk_file_kind_names[*kind], name) == 0)
            return true;
    return false;
}

sk_file sk_file_draft(sk_arena *arena, const sk_file *original) {
    sk_file draft = sk_file_draft_new(original->item.key, original->kind);
    draft.copies = SK_CLONE(arena, original->copies);
    SK_EACH (copy, draft.copies)
        copy->holders = SK_CLONE(arena, copy->holders);
    return draft;
}

sk_file sk_file_draft_new(const char *name, sk_file_kind kind) {
    return (sk_file){.item.key = name, .kind = kind};
}

static void destroy(void *item) {
    sk_file *file = item;
    SK_EACH (copy, file->copies)
        sk_item_release(copy->description);
    free(file);
}

static void pack_file(sk_packer *packer, const void *model) {
    const sk_file *draft = model;
    size_t count = draft->copies.count;
    sk_file *file = sk_pack(packer, NULL, sizeof *file);
    sk_copy *copies = sk_pack(packer, NULL, count * sizeof *copies);
    for (size_t i = 0; i < count; i++) {
        sk_copy copy = draft->copies.items[i];
        copy.holders.items = sk_pack(packer, copy.holders.items, copy.holders.count * sizeof(sk_holder));
        copy.stamp = sk_pack_text(packer, copy.stamp);
        copy.identity = sk_pack_text(packer, copy.identity);
        copy.reading = sk_pack_text(packer, copy.reading);
        copy.digest = sk_pack_text(packer, copy.digest);
        if (file)
            copies[i] = copy;
    }
    const char *name = sk_pack_text(packer, draft->item.key);
    if (file)
        *file = (sk_file){{1, name, destroy}, draft->kind, {copies, count, count}};
}

const sk_file *sk_file_create(const sk_file *draft) {
    SK_EACH (copy, draft->copies)
        sk_item_retain(copy->description);
    return draft->copies.count ? sk_pack_block(pack_file, draft) : NULL;
}

bool sk_copies_have_one_content(const sk_copy *a, const sk_copy *b) {
    return a->size == b->size && strcmp(a->stamp, b->stamp) == 0 && sk_texts_equal(a->identity, b->identity);
}

bool sk_copies_are_one(const sk_copy *a, const sk_copy *b) {
    return sk_copies_have_one_content(a, b) && sk_texts_equal(a->reading, b->reading);
}

sk_copy *sk_file_add_holder(sk_arena *arena, sk_file *draft, const sk_copy *model, sk_holder holder) {
    size_t index = 0;
    while (index < draft->copies.count && !sk_copies_are_one(&draft->copies.items[index], model))
        index++;
    if (index == draft->copies.count) {
        SK_PUSH(arena, draft->copies, *model);
        memset(&draft->copies.items[index].holders, 0, sizeof model->holders);
    }
    sk_copy *copy = &draft->copies.items[index];
    if (sk_copy_holder(copy, holder.worker))
        return copy;
    SK_PUSH(arena, copy->holders, holder);
    sk_holder *at = &copy->holders.items[copy->holders.count - 1];
    for (; at != copy->holders.items && at[-1].worker > holder.worker; at--)
        at[0] = at[-1];
    *at = holder;
    return copy;
}

void sk_file_remove_holder(sk_file *draft, uint32_t worker) {
    size_t copies = 0;
    SK_EACH (copy, draft->copies) {
        size_t holders = 0;
        SK_EACH (holder, copy->holders)
            if (holder->worker != worker)
                copy->holders.items[holders++] = *holder;
        copy->holders.count = holders;
        if (holders > 0)
            draft->copies.items[copies++] = *copy;
    }
    draft->copies.count =
        draft->kind == SK_FILE_WRITTEN ? SK_MIN(draft->copies.count, SK_MAX(copies, 1)) : copies;
}

void sk_file_set_holder_state(sk_file *draft, uint32_t worker, sk_holder_state state) {
    SK_EACH (copy, draft->copies)
        SK_EACH (holder, copy->holders)
            if (holder->worker == worker)
                holder->state = state;
}

const sk_holder *sk_copy_holder(const sk_copy *copy, uint32_t worker) {
    SK_EACH (holder, copy->holders)
        if (holder->worker == worker)
            return holder;
    return NULL;
}

const sk_holder *sk_file_holder(const sk_file *file, uint32_t worker, const sk_copy **copy) {
    for (size_t i = 0; file && i < file->copies.count; i++) {
        const sk_holder *holder = sk_copy_holder(&file->copies.items[i], worker);
        if (holder && copy)
            *copy = &file->copies.items[i];
        if (holder)
            return holder;
    }
    return NULL;
}

const sk_holder *sk_copy_first_holder(const sk_copy *copy, sk_holder_state state) {
    SK_EACH (holder, copy->holders)
        if (holder->state == state)
            return holder;
    return NULL;
}

const sk_holder *sk_file_first_holder(const sk_file *file, sk_holder_state state) {
    const sk_holder *holder = NULL;
    for (size_t i = 0; !holder && i < file->copies.count; i++)
        holder = sk_copy_first_holder(&file->copies.items[i], state);
    return holder;
}

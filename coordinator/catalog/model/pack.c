#include "coordinator/catalog/model/pack.h"

#include <stdalign.h>
#include <string.h>

struct sk_packer {
    char *block;
    size_t size;
};

void *sk_pack_block(void (*fill)(sk_packer *packer, const void *model), const void *model) {
    sk_packer packer = {0};
    fill(&packer, model);
    packer = (sk_packer){sk_allocate(packer.size)};
    fill(&packer, model);
    return packer.block;
}

static void *append(sk_packer *packer, const void *bytes, size_t size) {
    char *room = packer->block ? packer->block + packer->size : NULL;
    if (room && bytes)
        memcpy(room, bytes, size);
    packer->size += size;
    return room;
}

void *sk_pack(sk_packer *packer, const void *bytes, size_t size) {
    packer->size += -packer->size % alignof(uint64_t);
    return append(packer, bytes, size);
}

const char *sk_pack_text(sk_packer *packer, const char *text) {
    return text ? append(packer, text, strlen(text) + 1) : NULL;
}

bool sk_texts_equal(const char *a, const char *b) {
    return a && b ? strcmp(a, b) == 0 : a == b;
}

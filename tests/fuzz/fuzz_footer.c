/* A Parquet footer is refused, or gives chunks that lie in order within the file and name real fields and
 * groups. */
#include "worker/source/object/footer.h"

#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    const uint64_t file_size = 1 << 20;
    sk_arena *arena = sk_arena_create();
    sk_parquet_layout layout;
    bool sound =
        sk_footer_parse(arena, (sk_bytes){data, size}, file_size, &layout) || layout.chunks.count == 0;
    uint64_t end = 0;
    SK_EACH (chunk, layout.chunks) {
        sound &= end <= chunk->bytes.first && chunk->bytes.first < chunk->bytes.end &&
                 chunk->bytes.end <= file_size;
        sound &= chunk->field < layout.fields.count && chunk->group < layout.groups.count;
        end = chunk->bytes.end;
    }
    if (!sound)
        abort();
    sk_arena_destroy(arena);
    return 0;
}

#include "coordinator/catalog/model/worker.h"

#include "coordinator/catalog/model/pack.h"

#include <stdlib.h>

sk_mounts sk_mounts_parse(sk_arena *arena, json_t *object) {
    sk_mounts mounts = {0};
    const char *path;
    const json_t *file_system;
    json_object_foreach (object, path, file_system)
        if (json_is_string(file_system))
            SK_PUSH(arena, mounts, (sk_mount){path, json_string_value(file_system)});
    return mounts;
}

json_t *sk_mounts_print(sk_mounts mounts) {
    json_t *object = json_object();
    SK_EACH (mount, mounts)
        json_object_set_new(object, mount->path, json_string(mount->file_system));
    return object;
}

sk_worker_record sk_workers_draft(sk_map workers, const char *name) {
    const sk_worker_record *known = sk_map_get(workers, name);
    if (known)
        return (sk_worker_record){{.key = known->item.key},
                                  known->id,
                                  known->address,
                                  known->folder,
                                  known->volume,
                                  known->mounts,
                                  known->draining,
                                  known->lacks_files,
                                  known->displaced,
                                  known->awaited,
                                  known->listed_on,
                                  known->ready_on,
                                  known->has_databases};
    sk_worker_record blank = {.item.key = name, .id = 1, .address = ""};
    SK_MAP_EACH(sk_worker_record, other, workers)
    blank.id = SK_MAX(blank.id, other->id + 1);
    return blank;
}

static void pack_worker(sk_packer *packer, const void *context) {
    const sk_worker_record *draft = context;
    sk_worker_record *worker = sk_pack(packer, NULL, sizeof *worker);
    sk_worker_record packed = *draft;
    packed.item = (sk_item){1, sk_pack_text(packer, draft->item.key), free};
    packed.address = sk_pack_text(packer, draft->address);
    packed.folder = sk_pack_text(packer, draft->folder);
    packed.volume = sk_pack_text(packer, draft->volume);
    packed.mounts.items = sk_pack(packer, NULL, draft->mounts.count * sizeof(sk_mount));
    for (size_t i = 0; i < draft->mounts.count; i++) {
        sk_mount mount = {sk_pack_text(packer, draft->mounts.items[i].path),
                          sk_pack_text(packer, draft->mounts.items[i].file_system)};
        if (worker)
            packed.mounts.items[i] = mount;
    }
    if (worker)
        *worker = packed;
}

void sk_workers_put(sk_map *workers, const sk_worker_record *draft) {
    sk_map_put(workers, sk_pack_block(pack_worker, draft));
}

const sk_worker_record *sk_workers_find(sk_map workers, uint32_t id) {
    SK_MAP_EACH(sk_worker_record, worker, workers)
    if (worker->id == id)
        return worker;
    return NULL;
}

const char *sk_workers_name(sk_map workers, uint32_t id) {
    const sk_worker_record *worker = sk_workers_find(workers, id);
    return worker ? worker->item.key : "any worker";
}

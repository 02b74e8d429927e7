#include "skein/compact.h"

enum {
    MOST_BYTES_PER_NUMBER = 5,
    MOST_EXACT_PARTITIONS = 128,
    MOST_LISTED = 16,
};

/* ---- Stretches: three numbers each, seven bits a byte. Differences wrap, and have their sign in the lowest
 * bit ---- */

static uint8_t *put_number(uint8_t *at, uint32_t number) {
    for (; number >= 0x80; number >>= 7U)
        *at++ = (uint8_t)(number | 0x80U);
    *at++ = (uint8_t)number;
    return at;
}

static bool take_number(sk_bytes *rest, uint32_t *number) {
    *number = 0;
    for (unsigned shift = 0; rest->size > 0 && shift < 7 * MOST_BYTES_PER_NUMBER; shift += 7) {
        uint8_t byte = *rest->data++;
        rest->size--;
        *number |= (uint32_t)(byte & 0x7fU) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static uint32_t fold_sign(uint32_t difference) {
    return difference << 1U ^ (0 - (difference >> 31U));
}

static uint32_t unfold_sign(uint32_t folded) {
    return folded >> 1U ^ (0 - (folded & 1U));
}

sk_bytes sk_stretches_pack(sk_stretches stretches, sk_arena *arena) {
    uint8_t *start = sk_arena_allocate(arena, stretches.count * 3 * MOST_BYTES_PER_NUMBER);
    uint8_t *at = start;
    sk_stretch last = {0};
    SK_EACH (stretch, stretches) {
        at = put_number(at, fold_sign(stretch->task - last.task - last.count));
        at = put_number(at, fold_sign(stretch->worker - last.worker - last.count));
        at = put_number(at, stretch->count);
        last = *stretch;
    }
    return (sk_bytes){start, (size_t)(at - start)};
}

bool sk_stretches_unpack(sk_bytes packed, sk_arena *arena, sk_stretches *stretches) {
    *stretches = (sk_stretches){0};
    for (sk_stretch last = {0}, read; packed.size > 0;) {
        if (!take_number(&packed, &read.task) || !take_number(&packed, &read.worker) ||
            !take_number(&packed, &read.count))
            return false;
        last = (sk_stretch){last.task + last.count + unfold_sign(read.task),
                            last.worker + last.count + unfold_sign(read.worker), read.count};
        SK_PUSH(arena, *stretches, last);
    }
    return true;
}

/* ---- Reports ---- */

void sk_report_condense(sk_task_report *report, sk_arena *arena) {
    sk_counts rows = report->partition_rows;
    sk_counts bytes = report->partition_bytes;
    if (bytes.count <= MOST_EXACT_PARTITIONS)
        return;
    /* Largest first. Only those of over twice the mean are worth a place. */
    sk_numbers listed = {SK_NEW_ARRAY(arena, uint32_t, MOST_LISTED + 1)};
    for (uint32_t partition = 0; partition < bytes.count; partition++) {
        if (bytes.items[partition] / 2 <= report->bytes_out / bytes.count)
            continue;
        size_t at = listed.count;
        for (; at > 0 && bytes.items[listed.items[at - 1]] < bytes.items[partition]; at--)
            listed.items[at] = listed.items[at - 1];
        listed.items[at] = partition;
        listed.count += listed.count < MOST_LISTED;
    }
    report->condensed = true;
    report->listed_partitions = listed;
    report->partition_rows = report->partition_bytes = (sk_counts){0};
    SK_EACH (partition, listed) {
        SK_PUSH(arena, report->partition_rows, rows.items[*partition]);
        SK_PUSH(arena, report->partition_bytes, bytes.items[*partition]);
    }
}

bool sk_report_fits(const sk_task_report *report, uint32_t partitions) {
    size_t count = report->condensed ? report->listed_partitions.count : partitions;
    SK_EACH (partition, report->listed_partitions)
        if (*partition >= partitions)
            return false;
    return report->partition_rows.count == count && report->partition_bytes.count == count &&
           (!report->condensed || count < partitions);
}

/* Rounded up. */
static uint64_t share_of_the_rest(uint64_t total, sk_counts listed, uint32_t partitions) {
    SK_EACH (amount, listed)
        total -= SK_MIN(*amount, total);
    uint64_t others = partitions - listed.count;
    return total / others + (total % others != 0);
}

uint64_t sk_report_partition_rows(const sk_task_report *report, uint32_t partition, uint32_t partitions) {
    if (!report->condensed)
        return report->partition_rows.items[partition];
    for (size_t i = 0; i < report->listed_partitions.count; i++)
        if (report->listed_partitions.items[i] == partition)
            return report->partition_rows.items[i];
    return share_of_the_rest(report->rows_out, report->partition_rows, partitions);
}

uint64_t sk_report_add_bytes(const sk_task_report *report, uint32_t partitions, uint64_t *totals) {
    uint64_t alike =
        report->condensed ? share_of_the_rest(report->bytes_out, report->partition_bytes, partitions) : 0;
    for (size_t i = 0; i < report->partition_bytes.count; i++)
        totals[report->condensed ? report->listed_partitions.items[i] : i] +=
            report->partition_bytes.items[i] - alike;
    return alike;
}

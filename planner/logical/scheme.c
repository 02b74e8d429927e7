#include "planner/logical/scheme.h"

size_t sk_range_of(const sk_scheme *scheme, int64_t value) {
    size_t low = 0;
    for (size_t high = scheme->bounds.count; low < high;) {
        size_t middle = (low + high) / 2;
        if (value < scheme->bounds.items[middle])
            high = middle;
        else
            low = middle + 1;
    }
    return low;
}

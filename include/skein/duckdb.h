/* DuckDB's C API. Include this header, never <duckdb.h>.
 *
 * The pinned header is one release older than the pinned library, so what Skein needs of the newer
 * one is declared here. The declarations agree with DuckDB 1.5's own header, and either may be used. */
#ifndef SKEIN_DUCKDB_H
#define SKEIN_DUCKDB_H

#include <duckdb.h>

/* The older enum lacks these, so a switch that names them must be over an int. */
#define DUCKDB_TYPE_GEOMETRY ((duckdb_type)40)
#define DUCKDB_TYPE_VARIANT ((duckdb_type)41)

/* State of a scalar function, one for each thread that evaluates it. */
typedef void (*duckdb_scalar_function_init_t)(duckdb_init_info info);
void duckdb_scalar_function_set_init(duckdb_scalar_function function, duckdb_scalar_function_init_t init);
void *duckdb_scalar_function_init_get_bind_data(duckdb_init_info info);
void *duckdb_scalar_function_init_get_extra_info(duckdb_init_info info);
void duckdb_scalar_function_init_set_error(duckdb_init_info info, const char *error);
void duckdb_scalar_function_init_set_state(duckdb_init_info info, void *state,
                                           duckdb_delete_callback_t destroy);
void *duckdb_scalar_function_get_state(duckdb_function_info info);

/* NULL if the text is valid UTF-8. */
duckdb_error_data duckdb_valid_utf8_check(const char *text, idx_t length);

/* Copies a string into a vector without checking that it is UTF-8. */
void duckdb_unsafe_vector_assign_string_element_len(duckdb_vector vector, idx_t index, const char *text,
                                                    idx_t length);

/*
 * DuckDB hands work from thread to thread through a lock-free queue, which ThreadSanitizer cannot see inside
 * the library. This, as the first statement of a function that DuckDB calls or that reads what such a one
 * wrote, tells it that each of them comes after all that have returned. Those that run at the same time are
 * still checked.
 */
#define SK_ORDERED_BY_DUCKDB ((void)0)

#ifdef __has_feature
#if __has_feature(thread_sanitizer)
#include <sanitizer/tsan_interface.h>

__attribute__((weak)) char sk_duckdb_order;

static inline void sk_release_order(char **order) {
    __tsan_release(*order);
}

#undef SK_ORDERED_BY_DUCKDB
#define SK_ORDERED_BY_DUCKDB                                                                                 \
    __attribute__((cleanup(sk_release_order))) char *sk_order = &sk_duckdb_order;                            \
    __tsan_acquire(sk_order)
#endif
#endif

#endif

/* Time zones that are given as offsets. The engine knows only named zones, and reads UTC+3 as east. */
#ifndef SKEIN_SESSION_ZONE_H
#define SKEIN_SESSION_ZONE_H

#include <stdbool.h>

enum {
    SK_ZONE_NAME_SIZE = 32
};

/*
 * Reads a fixed zone as POSIX writes it, where a positive offset is west of Greenwich: UTC+3, GMT-08:00,
 * <+03>-03 or +03:00. False for anything else, such as a zone's name.
 */
bool sk_zone_parse_offset(const char *text, int *seconds_east);
/* The engine's zone with this offset all year; false if it has none. */
bool sk_zone_name(int seconds_east, char name[SK_ZONE_NAME_SIZE]);

#endif

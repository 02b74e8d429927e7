#include "coordinator/session/zone.h"

#include "skein/arena.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum {
    HOUR = 3600,
    MINUTE = 60
};

/* Each of these has kept its offset since 1946. */
static const struct {
    int seconds_east;
    const char *name;
} HALF_HOUR_ZONES[] = {
    {-9 * HOUR - 30 * MINUTE, "Pacific/Marquesas"}, {4 * HOUR + 30 * MINUTE, "Asia/Kabul"},
    {5 * HOUR + 30 * MINUTE, "Asia/Kolkata"},       {6 * HOUR + 30 * MINUTE, "Asia/Yangon"},
    {9 * HOUR + 30 * MINUTE, "Australia/Darwin"},
};

bool sk_zone_parse_offset(const char *text, int *seconds_east) {
    if (*text == '<' && strchr(text, '>') != NULL)
        text = strchr(text, '>') + 1;
    else
        while (isalpha((unsigned char)*text))
            text++;
    int sign = *text == '-' ? 1 : -1;
    text += *text == '-' || *text == '+';
    *seconds_east = 0;
    for (int unit = HOUR; unit > 0; unit /= 60) {
        int number = 0;
        size_t digits = strspn(text, "0123456789");
        if (digits == 0 || digits > 4)
            return false;
        while (digits-- > 0)
            number = number * 10 + *text++ - '0';
        *seconds_east += sign * number * unit;
        if (*text != ':')
            return *text == '\0' && (unit == HOUR || number < 60);
        text++;
    }
    return false;
}

bool sk_zone_name(int seconds_east, char name[SK_ZONE_NAME_SIZE]) {
    int hours = seconds_east / HOUR;
    if (seconds_east % HOUR == 0 && hours >= -12 && hours <= 14)
        return snprintf(name, SK_ZONE_NAME_SIZE, "Etc/GMT%+d", -hours) > 0;
    for (size_t i = 0; i < SK_COUNT(HALF_HOUR_ZONES); i++)
        if (HALF_HOUR_ZONES[i].seconds_east == seconds_east)
            return snprintf(name, SK_ZONE_NAME_SIZE, "%s", HALF_HOUR_ZONES[i].name) > 0;
    return false;
}

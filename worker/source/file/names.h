#include "skein/paths.h"

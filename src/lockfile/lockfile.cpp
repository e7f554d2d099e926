#include "lockfile/lockfile.h"

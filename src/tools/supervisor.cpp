#include "tools/supervisor.h"

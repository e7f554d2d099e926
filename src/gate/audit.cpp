#include "gate/audit.h"

#include "gate/grants.h"

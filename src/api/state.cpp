#include "api/state.h"

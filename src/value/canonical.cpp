#include "value/canonical.h"

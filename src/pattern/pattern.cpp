#include "pattern/pattern.h"
